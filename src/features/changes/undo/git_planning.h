// The steps of plan_git_reversal() for one repository, and the state that they share. They run in
// `jail undo`, outside the jail. The repository is untrusted.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "features/changes/undo/git_dirs.h"
#include "features/changes/undo/git_reversal.h"

namespace jail::changes::undo {

struct WorkTreePlan {
  std::string git_dir;
  std::string top;  ///< "" for a bare repository.
  /// The commit at HEAD when the session first moved HEAD or staged something.
  std::optional<std::string> start;
  std::vector<CommitRange> moves;  ///< The session's moves of HEAD, oldest first.
  /// The paths, from `top`, that differ because of a move that is not taken back.
  std::set<std::string> committed;
};

struct GitPlanning {
  const GitUndoRequest& request;
  const Rewrite& files;
  std::string common_dir;
  GitChanges made;  ///< The session's changes in this repository.
  std::vector<WorkTreePlan> work_trees;
  RefReader refs;
  RefValues targets;  ///< The refs that will change, with their new values.
  GitReversal plan;

  /// True unless the user has asked only for some files.
  bool is_whole() const { return request.covers(common_dir); }
};

/// What a ref or an index entry goes back to from `now`, given the session's changes to it. Empty
/// if someone else has changed it between them or since.
std::optional<std::string> unwind_changes(const GitChanges& changes, std::string now);

/// Fills `targets`, and each work tree's `committed`.
void plan_refs(GitPlanning& planning);
/// Finds the commits that those refs leave behind, and the refs that still lead to them.
void plan_rescues(GitPlanning& planning);
void plan_reflogs(GitPlanning& planning);
void plan_index(GitPlanning& planning, const WorkTreePlan& work_tree);

}  // namespace jail::changes::undo
