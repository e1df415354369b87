// Applies a selection to a record's changes of refs, stashes and index entries. The caller's
// process runs it. The request is trusted; the repositories are not.
#pragma once

#include "features/changes/operations/selection.h"
#include "features/changes/undo/git_reversal.h"

namespace jail::changes {

/// The record's changes in git that lie at the selected paths.
undo::GitChanges git_changes_in(const Selection& selection, const undo::Record& record);

/// Throws unless each of the selected paths holds one of `files`, or a change in `git`.
void require_changes(const Selection& selection, sys::Strings files, const undo::GitChanges& git);

/// undo::plan_git_reversal() for the selected paths.
undo::GitReversal plan_git_undo(const Selection& selection, const undo::Record& record, bool force,
                                bool revert, undo::Rewrite& files);

}  // namespace jail::changes
