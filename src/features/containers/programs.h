// Finds podman, its helpers and the docker client on the user's machine. The process that makes the
// plan runs it, and so does `jail doctor`. The programs only ever run inside a jail, so it does not
// matter to them who could have written them.
#pragma once

#include <map>
#include <string>

#include "host/host_paths.h"
#include "sys/error.h"

namespace jail::containers {

/// Each program that was found, by name.
struct Programs {
  std::map<std::string, std::string> paths;

  static Programs find(const host::User& user);
  /// "" if it is missing.
  std::string path(const std::string& name) const;
  /// Throws, and says what to install, unless the engine has all that it needs.
  void require_engine() const;
};

constexpr const char* kInstallClient =
    "install Debian's docker-cli and docker-compose, or conda-forge's packages of those names";

}  // namespace jail::containers
