// Deletes old undo records, and the stored file contents that nothing refers to. It runs in the
// supervisor after a run, and in the cleanup subcommand. It reads only jail's own records in the
// state folder, which are trusted.
#pragma once

#include "features/changes/draft/draft.h"
#include "features/changes/settings.h"

namespace jail::changes::draft {

/// Call this after a run that has stored `added` bytes. Once a day, or when an eighth of the size
/// limit has been added, it drops the oldest records that exceed the age or size limit, and then
/// the contents that nothing refers to. It does the same in projects that are no longer used. The
/// latest record, held changes, drafts and named snapshots stay. A store that is open elsewhere, in
/// this process too, is left alone. `archive` must not be used afterwards.
void prune_if_due(const Archive& archive, const Snapshots& settings, uint64_t added);
/// Frees the space of what has just been discarded, unless the store is open elsewhere.
void prune_now(const Archive& archive);

/// True if a project's state folder has records or cached trees, and no record is unfinished.
bool has_idle_records(const std::string& state);
/// Drops those records and cached trees, with their contents. False if the archive is in use.
bool drop_records(const host::User& user, const std::string& state);

}  // namespace jail::changes::draft
