#pragma once

#include "support/scene.h"
#include "sys/format.h"

namespace jail::test {

/// Has every jail of the scene use gVisor, with the runsc that scripts/fetch-runsc has unpacked.
inline void use_gvisor(Scene& scene) {
  scene.env["PATH"] += sys::format(":{}/gvisor", kBuildDir);
  const std::string config = "~/.config/jail/config.toml";
  scene.write(config, "isolation = 'gvisor'\n" + scene.read(config));
}

}  // namespace jail::test
