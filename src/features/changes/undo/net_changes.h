// Turns the histories of a run's paths into the changes of a record, and puts their contents in the
// store. It runs in the supervisor when the run ends, and in subcommands outside the jail for a run
// that lasts or was killed. The paths and contents are untrusted.
#pragma once

#include "features/changes/undo/history.h"
#include "features/changes/undo/scan.h"

namespace jail::changes::undo {

struct NetChanges {
  /// Each leads from the file as it would be without the run to what the run left.
  Changes changes;
  /// Where someone else has overwritten the run's change and the run has then gone on: its first
  /// change, which has what was there before the run. The one in `changes` is marked as raced.
  Changes overwritten;
  uint64_t bytes_stored = 0;
};

/// `folder` is the run's, with its KeptFiles.
NetChanges net_changes(const Objects& objects, int folder, Histories histories, bool is_running,
                       const Progress& progress);

}  // namespace jail::changes::undo
