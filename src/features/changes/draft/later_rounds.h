// Gives the host those of a draft's guarded changes that are harmless once the rest has arrived, as
// the guard judges by what is on the disk. `jail apply` runs it, and so does the supervisor at the
// end of a run without a write monitor. The changes are untrusted.
#pragma once

#include "features/changes/draft/deliver.h"
#include "features/changes/draft/flags.h"

namespace jail::changes::draft {

/// Follows a deliver() that was whole, and adds to its `record`. `flags` must be from before that,
/// so that the draft's commits vouch for nothing. `all` has the draft's changes, and `guarded`
/// those that are still withheld. Returns the changes that the host has got, with the folders
/// around them.
Changes deliver_cleared(Draft& draft, const Flags& flags, const Changes& all, Changes guarded,
                        undo::Record& record);

/// Moves the stored record `later` into `record`, so that one undo takes back both.
void join_records(const Archive& archive, undo::Record& record, const undo::Record& later);

}  // namespace jail::changes::draft
