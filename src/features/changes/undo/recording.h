// Makes the undo record of a run, in the supervisor; a later `jail` process finishes the record of
// one that was killed. The project that it scans is untrusted: the command writes it.
#pragma once

#include <string>
#include <vector>

#include "features/changes/undo/archive.h"

namespace jail::changes::undo {

/// Records the project before a run, and what has changed after it.
class Recording {
 public:
  Recording(const Archive& archive, Label label, Launch launch, ScanRules rules, Guarding guarding,
            const Progress& progress);

  const sys::Strings& left_out() const { return left_out_; }
  /// How much it has read, which is the most that the store has grown by.
  uint64_t bytes_read() const { return bytes_read_; }
  /// A run that changed nothing leaves no record.
  Changes finish(const Archive& archive, const Progress& progress);

 private:
  Record record_;
  sys::Fd live_;
  sys::Strings left_out_;
  uint64_t bytes_read_ = 0;
};

/// How the project differs from the record of a run that has not ended.
Changes changes_so_far(const Archive& archive, const Record& record, const Progress& progress);

/// A cheap look that creates nothing. It is also true while a recorded run is going on.
bool has_unfinished(const host::User& user, const std::string& project);

struct Recovered {
  std::vector<Label> rewrites;
  sys::Strings problems;
};
/// Finishes the records whose process was killed: a run's with the project as it is now, an undo's
/// or an apply's by making the rest of its changes.
Recovered finish_unfinished(const Archive& archive, const Progress& progress);

}  // namespace jail::changes::undo
