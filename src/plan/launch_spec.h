#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/facts.h"
#include "policy/policy.h"
#include "policy/syscalls.h"

namespace jail::plan {

/// Inside, the folder for what the supervisor provides.
constexpr const char* kRunFolder = "/run/jail";
/// Inside, jail itself.
constexpr const char* kOwnBinary = "/run/jail/bin/jail";

/// Without mounts, this variable names the folder that stands for kRunFolder.
constexpr const char* kRunFolderVariable = "JAIL_RUN_FOLDER";
/// Without mounts, a link to the private home, for files that cannot say $HOME.
constexpr const char* kHomeLink = "/run/jail/home";

/// From inside any jail: where a path in kRunFolder is.
std::string inside_path(std::string_view path);

/// One step in building the jail's root.
struct Mount {
  enum class Kind {
    bind,    ///< `source` on the host.
    socket,  ///< A Unix socket on the host.
    device,  ///< A device node on the host.
    home,    ///< The private home, kept at `source`; in memory if that is empty.
    tmpfs,   ///< Empty, with `source` as its mode.
    proc,
    devpts,
    link,      ///< A symbolic link to `source`.
    file,      ///< A file that holds `source`. Among the host's files it can only cover one.
    hide,      ///< An unreadable stand-in.
    protect,   ///< What is there already, read-only.
    redirect,  ///< A link to `source`, mounted over a file.
  };

  Kind kind;
  std::string target;
  std::string source;
  bool writable = false;
  policy::Origin origin;
  /// The target lies in a filesystem of jail's own, so its mount point may be made.
  bool make_target = false;
  uint64_t size = 0;  ///< For a filesystem in memory; 0 for the kernel's default.
  Layer layer;        ///< For a bind that shows a draft of `source`.

  /// True if the host's files show beneath it.
  bool shows_host() const { return kind == Kind::bind; }
  /// True if it lies over a file or folder of the host's.
  bool is_mask() const {
    return kind == Kind::hide || kind == Kind::protect || kind == Kind::redirect ||
           (kind == Kind::file && !make_target);
  }
};

/// Everything that the launcher does, as plain data.
struct LaunchSpec {
  host::Ids ids;
  host::Ids host_ids;
  std::string hostname;
  std::vector<Mount> mounts;  ///< Parents first.
  sys::Strings pinned;        ///< Host paths that cannot be renamed or removed from inside.
  /// The project's parent, if the command can write there without the host seeing it.
  std::string private_parent;
  std::optional<policy::SyscallRules> syscalls;  ///< Empty for the default filter.
  sys::Strings notified_calls;  ///< Each of these waits until the supervisor has seen it.
  policy::List<policy::Variable> environment;
  std::string directory;
  std::string program;
  int program_error = 0;
  sys::Strings argv;

  std::string run_folder = kRunFolder;
  // Only for a back end without mounts.
  std::string scratch;           ///< The run's own folder on the host.
  bool overrides_owner = false;  ///< As in Facts.
  std::string home;              ///< The private home's path.
  sys::Strings calls_asked_for;  ///< By syscalls.allow.
  /// What a built-in default would hide, or make read-only, if there were mounts.
  policy::List<std::string> not_hidden;
  policy::List<std::string> not_protected;
};

struct Plan;

/// `plan` has all but its own `spec`.
LaunchSpec make_spec(const Plan& plan);

/// The mount that `path` inside the jail lies in, or null if it lies in the empty root.
const Mount* enclosing(const std::vector<Mount>& mounts, std::string_view path);

}  // namespace jail::plan
