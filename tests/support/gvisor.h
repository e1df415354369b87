#pragma once

#include <cstdlib>

#include "support/scene.h"
#include "sys/format.h"

namespace jail::test {

/// Whether scripts/test-gvisor runs the tests, so that every scene uses gVisor.
inline bool at_gvisor() { return std::getenv("JAIL_TEST_GVISOR") != nullptr; }

/// Chooses gVisor in the user's configuration, unless that names a level. Returns `path` with the
/// runsc that scripts/fetch-runsc has unpacked.
inline std::string choose_gvisor(const Scene& scene, const std::string& path) {
  const std::string config = "~/.config/jail/config.toml";
  if (scene.read(config).find("isolation") == std::string::npos)
    scene.write(config, "isolation = 'gvisor'\n" + scene.read(config));
  const std::string folder = sys::format(":{}/gvisor", kBuildDir);
  return path.find(folder) == std::string::npos ? path + folder : path;
}

/// Has every jail of the scene use gVisor.
inline void use_gvisor(Scene& scene) {
  scene.env["PATH"] = choose_gvisor(scene, scene.env["PATH"]);
}

}  // namespace jail::test
