// Keeps git's skip-worktree bits ("marks") in a draft's index and out of the host's. git fails on a
// tracked file that is hidden from it unless that bit is set. It runs in the supervisor and in
// subcommands outside the jail. The draft's index is untrusted: the command writes it.
#pragma once

#include "features/changes/draft/draft.h"

namespace jail::changes::draft {

/// Call this before each run. Marks the tracked files at and beneath `hidden`, and unmarks those
/// that only an earlier run hid.
void mark_hidden(Draft& draft, const sys::Strings& hidden);

/// For a change to the project's index, takes out of `after` the marks that the draft has added.
void drop_marks(const Draft& draft, Change& change);

}  // namespace jail::changes::draft
