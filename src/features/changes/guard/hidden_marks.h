// git fails on a tracked file that it cannot read, and with it `git add -A` and `git stash`. So
// while runs hide such a file, it has the skip-worktree bit in the host's index. The supervisor
// sets and clears it. The index is untrusted.
#pragma once

#include "features/changes/guard/ledger.h"
#include "features/changes/guard/run_folder.h"

namespace jail::changes::guard {

/// Marks the tracked files at or beneath `hidden`. They stay marked for as long as `run` is open.
void mark_hidden(RunFolder& run, const sys::Strings& hidden);
/// Remembers marks that jail has set, and has to take back.
void note_marked(const Ledger& ledger, const sys::Strings& paths);
/// Takes them back if the project has no run left.
void unmark_hidden(const host::User& user, const std::string& project);

}  // namespace jail::changes::guard
