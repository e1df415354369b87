// Protects files of programs on the host that the command cannot see, and would take for dead: the
// pid file of a live process, and the record of a work tree outside the jail. It runs in the
// supervisor. The files are untrusted.
#pragma once

#include <set>

#include "features/changes/guard/rules.h"

namespace jail::changes::guard {

/// True for a file that `git worktree prune` would remove only because the work tree is not shown.
bool belongs_to_outside_work_tree(const Rules& rules, const std::string& path);

class PidFiles {
 public:
  static constexpr const char* kPattern = "*.pid";

  PidFiles(const host::User& user, const Rules& rules) : user_(user), rules_(rules) {}

  /// The host's live process that `path` names, if it is a pid file. Otherwise the file counts as
  /// the command's from now on, and the result is 0.
  pid_t claim(const std::string& path);
  /// A pid from a jail means another process on the host, so later runs are told of these files.
  void finish() const;

 private:
  const host::User& user_;
  const Rules& rules_;
  std::set<std::string> own_;
};

}  // namespace jail::changes::guard
