// Puts a draft on a new branch, for `jail apply --branch`. The draft's commits and files are
// untrusted, so git runs in a jail of its own.
#pragma once

#include <string>

#include "features/changes/draft/draft.h"
#include "features/changes/undo/git_change.h"

namespace jail::changes::draft {

/// Throws unless the project's repository can be given a branch of that name.
void require_free_branch(const Archive& archive, const std::string& name);

/// Gives the repository the draft's commits, and one more on top for those of `wanted` that the
/// draft has not committed and git does not ignore. Returns the change that makes the branch.
undo::GitChange commit_to_branch(const Draft& draft, const Changes& wanted,
                                 const std::string& name);

}  // namespace jail::changes::draft
