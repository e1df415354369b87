// Gives the host those of a draft's guarded changes that are harmless once the rest has arrived, as
// the guard judges by what is on the disk. `jail apply` runs it, and so does the supervisor at the
// end of a run without a write monitor. The changes are untrusted.
#pragma once

#include "features/changes/draft/deliver.h"
#include "features/changes/draft/sorter.h"

namespace jail::changes::draft {

/// Call this after a deliver() without conflicts or problems. It adds to that call's `record`.
/// `sorter` must have been made before it, so that the draft's own commits do not count as
/// reviewed. `all` has the draft's changes, and `guarded` those that are still withheld. Returns
/// the changes that it has applied, with the folders around them.
Changes deliver_cleared(Draft& draft, const Sorter& sorter, const Changes& all, Changes guarded,
                        undo::Record& record);

/// Moves the stored record `later` into `record`, so that one undo takes back both.
void join_records(const Archive& archive, undo::Record& record, const undo::Record& later);

}  // namespace jail::changes::draft
