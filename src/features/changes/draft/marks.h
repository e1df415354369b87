#pragma once

#include "features/changes/draft/draft.h"

/// git fails on a tracked file that it cannot read, unless its index marks the file skip-worktree.
/// A draft's index has these marks, and the host's must not get them.
namespace jail::changes::draft {

/// Before each run. Marks the tracked files at and beneath `hidden`, and no longer those that an
/// earlier run hid.
void mark_hidden(Draft& draft, const sys::Strings& hidden);

/// For a change to the project's index, takes out of `after` the marks that the draft has added.
void drop_marks(const Draft& draft, Change& change);

}  // namespace jail::changes::draft
