// System folders that the jail gets in place of the host's /usr, /etc and others, such as a private
// layer of packages. A feature puts a System into its findings. Runs share the mounts, so a
// separate process of that feature holds them, and init fetches a copy. These structs are trusted;
// the files in the mounts are not.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policy/origin.h"
#include "sys/fd.h"
#include "sys/resolve.h"
#include "sys/text.h"

namespace jail::plan {

struct System {
  /// Where the holder of the mounts listens. Empty in a plan that will not run.
  std::string socket;
  /// The folders that it provides, parents first. A grant beneath one still shows the host's files.
  sys::Strings folders;
  std::vector<sys::Link> links;  ///< Such as /bin, where that leads to usr/bin.
  /// The command is looked up on PATH inside, and not on the host.
  bool has_the_command = false;
  policy::Origin origin;
};

/// What the holder sends to whoever connects.
struct SystemMounts {
  sys::Fd user_namespace;
  sys::Fd mount_namespace;
  /// A detached mount, in which each of System::folders is mounted under its flat_name().
  sys::Fd tree;
};

/// A file name that stands for an absolute path.
std::string flat_name(const std::string& path);

/// A listening socket at `path`, which may be longer than a socket's address.
sys::Fd listen_for_system(const std::string& path);
/// Empty if no holder answers there.
std::optional<SystemMounts> fetch_system(const std::string& path);

}  // namespace jail::plan
