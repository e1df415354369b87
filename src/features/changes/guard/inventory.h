// Finds a project's guarded paths and records their content, before and after a run. It runs in the
// supervisor and in subcommands outside the jail. The tree that it searches is untrusted: a command
// can write it.
#pragma once

#include <map>
#include <set>
#include <string>

#include "features/changes/guard/store.h"
#include "host/project.h"
#include "host/user.h"
#include "host/walk.h"
#include "policy/policy.h"

namespace jail::changes::guard {

/// How a change to a file is judged.
enum class Role {
  plain,      ///< By its whole content.
  config,     ///< git's configuration: key by key.
  pointer,    ///< A .git file or link: by where it leads.
  commondir,  ///< git's file of that name, which has one right content.
};

struct File {
  Role role = Role::plain;
  Content content;
};
using Files = std::map<std::string, File>;

/// A guarded file, or a folder in which everything is guarded.
struct Guarded {
  Role role = Role::plain;
  bool is_directory = false;
  std::string identity;  ///< Tells it from another that took its name; "" if it is missing.
  /// The command cannot write the host's copy. Otherwise it is compared at exit.
  bool blocked = false;
};

/// The profile's patterns for guarded paths.
struct Guarding {
  sys::Strings guard;
  sys::Strings unguard;
  sys::Strings skip;

  static Guarding of(const policy::Filesystem& files);
  void fields(auto& codec) { codec(guard, unguard, skip); }
};

/// What to guard. Paths are absolute and free of links, here and throughout guard/.
struct Rules {
  std::string project;
  std::string git_dir;  ///< Both "" outside a repository.
  std::string common_dir;
  sys::Strings guard;
  sys::Strings unguard;
  sys::Strings skip;
  bool for_agent = false;

  static Rules of(const host::Project& project, const Guarding& guarding, bool for_agent);
  /// True for the project's and the repository's contents.
  bool holds(const std::string& path) const;
};

struct Inventory {
  std::map<std::string, Guarded> guarded;
  Files files;
  std::set<std::string> git_dirs;
  std::set<std::string> searched;  ///< Folders in which no guarded name was missed.
  std::set<std::string>
      sealed;  ///< Folders of dependencies in blocked folders: not copied, but read-only.

  /// The entry of `guarded` that `path` is or lies in, or null.
  const std::pair<const std::string, Guarded>* around(const std::string& path) const;
  /// True if something guarded lies beneath `path`.
  bool leads_through(const std::string& path) const;
};

std::string identity_of(const std::string& path);
/// True for git's sample hooks, which never run.
bool is_sample(const std::string& path);
host::PatternSet patterns_of(const sys::Strings& written, const std::string& root);

/// Adds the files beneath `source` to `files`, as if they lay at `path`.
void capture_tree(const Store& store, const std::string& source, const std::string& path, Role role,
                  const std::function<bool(const std::string&, bool is_directory)>& leave_out,
                  Files& files);

/// Finds what is guarded before a run, and marks what could be blocked.
Inventory first_inventory(const Rules& rules, const Store& store, const host::User& user);

/// Looks again at all that `first` holds, and searches for more, further the longer the run was.
/// `started` is in nanoseconds.
Inventory last_inventory(const Rules& rules, const Store& store, const Inventory& first,
                         int64_t started);

/// Looks again at the git directories in `first` alone.
Inventory git_inventory(const Rules& rules, const Store& store, const Inventory& first);

int64_t file_clock();

}  // namespace jail::changes::guard
