// Puts the masked copies of secret files into a draft's layers, where the command can edit them
// without any monitor, and picks those edits out again. It runs in the supervisor and in
// subcommands outside the jail. The edited copies are untrusted.
#pragma once

#include "features/changes/draft/draft.h"
#include "features/changes/guard/masked_files.h"
#include "plan/plan.h"

namespace jail::changes::draft {

/// Call this before each run. It renews the copies that the draft has not changed, and tells
/// `additions` which files need no mount.
void put_masked_copies(Draft& draft, const plan::Plan& plan, plan::Additions& additions);

/// Drops the draft's own file at `path`, so that it has the host's again. A hidden one is not
/// copied.
void withdraw_file(Draft& draft, const std::string& path, bool is_hidden);

/// Takes the changes to masked copies out of `changes`. They must never be applied as they are.
Changes take_masked(const Draft& draft, Changes& changes);

/// Reads one of those.
guard::MaskedChange masked_change_of(const Draft& draft, const Change& change);

/// Where the draft has put the placeholders of a masked file that it has removed, or "".
std::string moved_to(const Draft& draft, const guard::MaskedChange& change);

}  // namespace jail::changes::draft
