// Changes refs, reflogs and index entries for `jail undo` and `jail apply`, outside the jail. The
// repository is untrusted, so git runs in a jail of its own.
#pragma once

#include "features/changes/undo/git_change.h"
#include "sys/text.h"

namespace jail::changes::undo {

/// Gives each ref, reflog and index entry its `after` if it still has its `before`. The objects
/// must be in the repository. `reason` is the message in the reflogs, and starts with "jail ".
///
/// `changes` becomes what was done, with the changes of the kind `checkout` that follow from it.
/// Returns descriptions of what could not be done. After a crash it can be called again.
///
/// carry_out() calls this for Record::git, after it has changed the files.
sys::Strings make_git_changes(GitChanges& changes, const std::string& reason);

/// The changes to the index of `git_dir` that lead from the tree or commit `from` to `to`. Either
/// may be "", for the empty tree. Throws if git cannot compare them.
GitChanges index_changes_between(const std::string& git_dir, const std::string& from,
                                 const std::string& to);

}  // namespace jail::changes::undo
