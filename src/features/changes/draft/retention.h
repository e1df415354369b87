#pragma once

#include "features/changes/draft/draft.h"
#include "features/changes/settings.h"

namespace jail::changes::draft {

/// After a run that has added that many bytes. Once a day, or when an eighth of the size has been
/// added, drops the oldest records that are past the age or the size, and then the contents that
/// nothing names; also in projects that are no longer used. The latest record, drafts and baselines
/// stay, and so does an archive that another process uses. `archive` is good for nothing
/// afterwards.
void prune_if_due(const Archive& archive, const Snapshots& settings, uint64_t added);

/// True if a project's state folder has records or cached trees, and no record is unfinished.
bool has_idle_records(const std::string& state);
/// Drops them all, with their contents. False if the archive is in use.
bool drop_records(const host::User& user, const std::string& state);

}  // namespace jail::changes::draft
