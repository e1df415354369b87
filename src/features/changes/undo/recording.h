// Stores the undo record of a run. The supervisor begins it at the command's first write and
// finishes it at the end; a later `jail` process finishes the record of a run that was killed. Only
// jail writes these files, but a command chose the paths and contents in them.
#pragma once

#include <string>
#include <vector>

#include "features/changes/undo/archive.h"
#include "features/changes/undo/journal.h"

namespace jail::changes::undo {

/// The unfinished record of this process's run. It does not keep the store from being pruned.
class Recording {
 public:
  /// Saves `record`, which has no changes yet, and makes the run's folder.
  Recording(const Archive& archive, Record& record);

  /// For the journal and the kept files.
  int folder() const { return folder_.get(); }

 private:
  sys::Fd live_;
  sys::Fd folder_;
};

struct Finished {
  /// The record of NetChanges::overwritten, or "".
  std::string overwritten_session;
  sys::Strings overwritten;
  uint64_t bytes_stored = 0;
};
/// Gives the record its changes, saves it, and removes the run's folder. A run that has changed
/// nothing leaves no record.
Finished finish_record(const Archive& archive, Record& record, RunState state,
                       const Progress& progress);

/// Gives the record of a run that has not ended the changes that it has made so far.
void read_changes_so_far(const Archive& archive, Record& record);

/// A cheap look that creates nothing. It is also true while a recorded run is going on.
bool has_unfinished(const host::User& user, const std::string& project);

struct Recovered {
  std::vector<Label> rewrites;
  sys::Strings problems;
};
/// Finishes the records whose process was killed: a run's from its journal, an undo's or an apply's
/// by making the rest of its changes.
Recovered finish_unfinished(const Archive& archive, const Progress& progress);

}  // namespace jail::changes::undo
