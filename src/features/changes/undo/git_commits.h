// Asks git about commits, and makes revert commits, for `jail undo`, outside the jail. The
// repository is untrusted, so git runs in a jail of its own.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sys/text.h"

namespace jail::changes::undo {

/// A move of a branch. `from` need not be an ancestor of `to`, and is "" if the branch was unborn.
struct CommitRange {
  std::string from;
  std::string to;
};

/// True if `commit` is `tip` or one of its ancestors.
bool is_ancestor(const std::string& git_dir, const std::string& commit, const std::string& tip);

/// The paths at which two commits differ. Empty if git no longer has one of them.
std::set<std::string> paths_between(const std::string& git_dir, const CommitRange& range);

/// The commits that `tips` lead to and `others` do not, each with its parents. Empty if git failed.
std::optional<std::map<std::string, sys::Strings>> commits_only_in(const std::string& git_dir,
                                                                   const sys::Strings& tips,
                                                                   const sys::Strings& others);

/// The branches, tags and remote-tracking branches that lead to any of `commits`.
sys::Strings refs_containing(const std::string& git_dir, const sys::Strings& commits);

/// Writes a child of `tip` that takes back the ranges, and returns it, or `tip` if there is nothing
/// to take back. No ref changes. Empty after a conflict, or if git is older than 2.38.
std::optional<std::string> write_revert_commit(const std::string& git_dir, const std::string& tip,
                                               const std::vector<CommitRange>& ranges,
                                               const std::string& message);

}  // namespace jail::changes::undo
