// Prints changes to refs, stashes and index entries for `jail changes` and `jail undo`. It runs in
// the user's terminal. The names come from a jailed command and are escaped when printed.
#pragma once

#include <string>

#include "cli/output.h"
#include "features/changes/operations/selection.h"
#include "features/changes/undo/git_reversal.h"

namespace jail::changes {

/// A line for each ref, and one each for the stashes, the reflogs and the index, after `prefix`.
std::string list_git_changes(const Selection& selection, const undo::GitChanges& changes,
                             const std::string& prefix = "");

/// An array with an object for each ref, stash, dropped reflog entry and index entry.
cli::Json git_changes_to_json(const Selection& selection, const undo::GitChanges& changes);

/// The lines of an undo's preview: what it takes back, and the commits and branches that it adds.
std::string list_git_reversal(const Selection& selection, const undo::GitReversal& plan);

/// Says what the undo of `session` leaves in git, why, and what the user can do about it.
void report_git_gaps(const Selection& selection, const undo::GitReversal& plan,
                     const std::string& session, bool tried_revert);

}  // namespace jail::changes
