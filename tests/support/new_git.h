#pragma once

#include <unistd.h>

#include <string>

#include "support/catch.h"
#include "support/repo_scene.h"
#include "support/world.h"

namespace jail::test {

/// Makes the scene's repository anew, with these options for `git init`. For reftables it puts a
/// git that has them first on PATH.
inline void start_again_with(RepoScene& scene, const std::string& options) {
  if (options.find("reftable") != std::string::npos) {
    const std::string folder = std::string(kBuildDir) + "/tools/new-git/bin";
    INFO("git 2.45 is missing; put micromamba on PATH and run scripts/test, which installs it");
    REQUIRE(::access((folder + "/git").c_str(), X_OK) == 0);
    scene.env["PATH"] = folder + ":" + scene.env["PATH"];
  }
  scene.prepare("rm -rf .git; git init -q " + options + "; git add file; git commit -qm first");
}

}  // namespace jail::test
