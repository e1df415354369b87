// Puts the project back as it was before a run, an apply or an undo. The caller's process runs
// it. The request is trusted; what a session has written is not.
#pragma once

#include <optional>

#include "features/changes/operations/rewritten.h"
#include "features/changes/operations/rows.h"
#include "features/changes/undo/git_reversal.h"

namespace jail::changes {

struct UndoPreview {
  undo::Label label;  ///< Of the session to undo.
  Rows rows;          ///< The changes that would be reverted.
  /// The guarded paths that are not restored, because another run may have written them.
  sys::Strings withheld;
  undo::Rewrite gaps;  ///< What would be left alone. It has no steps.
  undo::GitReversal git;
  undo::Record record;  ///< What carry_out_undo() will do.

  bool has_steps() const { return !rows.empty() || !record.git.empty(); }
  /// True if the undo leaves nothing alone that the user would miss.
  bool is_whole() const {
    return gaps.conflicts.empty() && gaps.unrecorded.empty() && gaps.repositories.empty() &&
           git.conflicts.empty();
  }
};

struct UndoResult {
  bool is_whole = false;  ///< Nothing failed, was in conflict, or was missing from the snapshot.
  Rewritten rewritten;
  /// The files are put back, but the draft that they came from could not be updated.
  std::optional<sys::Error> failure;
};

/// Changes nothing. Empty if there is nothing to undo. With `force`, files that have changed since
/// are reverted too. With `revert`, a branch that cannot go back gets a revert commit.
std::optional<UndoPreview> preview_undo(const Selection& selection, bool force,
                                        bool revert = false);

UndoResult carry_out_undo(const Selection& selection, UndoPreview preview);

}  // namespace jail::changes
