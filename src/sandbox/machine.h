// Reads the settings of this machine that may forbid a jail: containers, sysctls, security modules
// and seccomp filters. `jail doctor` and the supervisor use them to explain a failure. They come
// from the kernel and the user's environment, and are trusted.
#pragma once

#include <string>

namespace jail::sandbox {

struct Machine {
  enum class Container { none, docker, podman, kubernetes };

  std::string binary;  ///< This program's real path.
  Container container = Container::none;
  bool in_jail = false;
  bool in_chroot = false;
  bool is_root = false;
  bool is_wsl = false;
  std::string zero_limit;  ///< A sysctl such as user.max_user_namespaces that is 0.
  bool unprivileged_clone_off = false;
  bool apparmor_restricts = false;
  std::string label;    ///< This process's AppArmor profile or SELinux context.
  std::string modules;  ///< The active security modules, where they can be read.
  bool has_filter = false;
  bool filter_refuses_namespaces = false;
  bool proc_is_masked = false;

  static Machine read();
};

}  // namespace jail::sandbox
