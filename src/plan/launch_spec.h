// The LaunchSpec: all that init needs to build a jail and start the command, as plain data. The
// supervisor derives it from the plan and sends it to init, which trusts it. Subcommands that run
// inside a jail use only the fixed paths and inside_path().
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/facts.h"
#include "policy/policy.h"
#include "policy/syscalls.h"

namespace jail::plan {

/// The folder in the jail for the files and sockets that the supervisor provides.
constexpr const char* kRunFolder = "/run/jail";
/// The path of jail's own binary in the jail.
constexpr const char* kOwnBinary = "/run/jail/bin/jail";

/// With a back end that has no mounts, this variable names the folder that replaces kRunFolder.
constexpr const char* kRunFolderVariable = "JAIL_RUN_FOLDER";
/// With a back end that has no mounts: a symlink to the private home, for configuration files that
/// cannot refer to $HOME.
constexpr const char* kHomeLink = "/run/jail/home";

/// For code that runs in a jail: the actual location of `path`, which lies in kRunFolder.
std::string inside_path(std::string_view path);

/// One step in building the jail's root.
struct Mount {
  enum class Kind {
    bind,    ///< A bind mount of the host's `source`.
    socket,  ///< A Unix socket on the host.
    device,  ///< A device node on the host.
    home,    ///< The private home, kept at `source`; a tmpfs if `source` is empty.
    tmpfs,   ///< An empty tmpfs, with `source` as its mode.
    proc,
    devpts,
    link,  ///< A symbolic link to `source`.
    /// A file whose content is `source`. In a folder of the host's, it can only be mounted over a
    /// file that exists.
    file,
    hide,     ///< An unreadable mask over the target.
    protect,  ///< The target itself, made read-only.
  };

  Kind kind;
  std::string target;
  std::string source;
  bool writable = false;
  policy::Origin origin;
  /// The target lies in a filesystem that jail made, so its mount point may be created.
  bool make_target = false;
  uint64_t size = 0;  ///< The size limit of a tmpfs; 0 for the kernel's default.
  Layer layer;        ///< Set for a bind mount that shows a draft of `source`.
  /// A bind mount of one of System::folders, in place of the host's `source`. See plan/system.h.
  bool is_system = false;
  /// The target lies in such a mount, where a command may have left anything at that path.
  bool is_on_system = false;

  /// True if the paths beneath the target are the host's files.
  bool shows_host() const { return kind == Kind::bind; }
  /// True if it is mounted over a file or folder of the host's.
  bool is_mask() const {
    return kind == Kind::hide || kind == Kind::protect || (kind == Kind::file && !make_target);
  }
};

/// Everything that init sets up before it starts the command.
struct LaunchSpec {
  host::Ids ids;
  host::Ids host_ids;
  std::string hostname;
  std::vector<Mount> mounts;  ///< Parents first.
  sys::Strings pinned;        ///< Host paths that cannot be renamed or removed from inside.
  std::string system_socket;  ///< System::socket.
  /// The project's parent folder, if the command can write there but the writes never reach the
  /// host's folder.
  std::string private_parent;
  std::optional<policy::SyscallRules> syscalls;  ///< Empty for the default filter.
  /// System calls that seccomp suspends until the supervisor has seen them.
  sys::Strings notified_calls;
  bool monitors_writes = false;  ///< See sandbox/monitor/process.h.
  policy::List<policy::Variable> environment;
  std::string directory;
  std::string program;
  int program_error = 0;
  sys::Strings argv;

  std::string run_folder = kRunFolder;
  // Only for a back end without mounts.
  std::string scratch;           ///< The run's temporary folder on the host.
  bool overrides_owner = false;  ///< As in Facts.
  std::string home;              ///< The private home's path.
  sys::Strings calls_asked_for;  ///< The system calls that syscalls.allow names.
  /// What a built-in default would hide, or make read-only, if there were mounts.
  policy::List<std::string> not_hidden;
  policy::List<std::string> not_protected;
};

struct Plan;

/// Derives the LaunchSpec from `plan`, which must be complete except for its `spec`.
LaunchSpec make_spec(const Plan& plan);

/// The mount that `path` inside the jail lies in, or null if it lies in the empty root.
const Mount* enclosing(const std::vector<Mount>& mounts, std::string_view path);

}  // namespace jail::plan
