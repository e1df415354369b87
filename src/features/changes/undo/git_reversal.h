// Plans how `jail undo` takes back what a session did to refs, reflogs and index entries, given
// what others have done since. It runs outside the jail. The repositories are untrusted.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "features/changes/undo/git_change.h"
#include "features/changes/undo/git_commits.h"
#include "features/changes/undo/rewrite.h"

namespace jail::changes::undo {

struct GitUndoRequest {
  GitChanges made;  ///< Record::git.
  bool is_run = false;
  /// Also reverts index entries that have changed since, and the files of commits that stay.
  bool force = false;
  /// If not "", a branch that cannot go back gets a revert commit with this message.
  std::string revert_message;
  /// True if the user has asked for the path. A git directory stands for all that is in it.
  std::function<bool(const std::string&)> covers;
};

/// Something that is left as it is.
struct GitConflict {
  enum class Why {
    built_on,       ///< The ref has others' commits on top of the session's, or holds them itself.
    moved,          ///< Someone else has changed the ref since.
    used,           ///< The session made the ref, but its reflog has someone else's entries.
    checked_out,    ///< Changing the ref would move the HEAD of a work tree away from its files.
    staged,         ///< Someone else has changed the index entry since.
    holds_content,  ///< The stash has files that cannot be put back.
  };

  Why why = Why::moved;
  std::string git_dir;
  std::string name;    ///< A ref, a path in the work tree, or a stash's commit.
  std::string before;  ///< What a ref was before the session, or "".
  /// The session's commits that a revert would take back, oldest first.
  std::vector<CommitRange> ranges;
};

struct GitReversal {
  GitChanges steps;    ///< Each `before` is what the repository has now.
  GitChanges reverts;  ///< Branches that gain a revert commit.
  /// New branches for commits that the session did not make, and that no other ref would lead to.
  GitChanges rescues;
  std::vector<GitConflict> conflicts;
  sys::Strings committed;  ///< The files that are left alone because their commits stay.
  sys::Strings holders;    ///< Other refs that lead to the session's commits, and stay.

  /// What make_git_changes() is to do.
  GitChanges all_steps() const;
};

/// `files` is the plan for the session's files. Those whose commits stay are taken out of it.
/// Nothing in a repository changes, except that a revert commit's objects are written.
GitReversal plan_git_reversal(const GitUndoRequest& request, Rewrite& files);

}  // namespace jail::changes::undo
