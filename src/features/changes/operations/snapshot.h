// Keeps a session's files and private home as they are now, to fork from. The caller's process runs
// it. The request is trusted; what a session has written is not.
#pragma once

#include <cstdint>
#include <string>

#include "features/changes/operations/selection.h"

namespace jail::changes {

struct SnapshotResult {
  sys::Strings left_out;  ///< The paths that were unreadable, or beyond the budget.
  uint64_t budget = 0;    ///< snapshots.budget, in bytes.
};

/// Keeps the selected session under `name`. A live session is paused meanwhile.
SnapshotResult take_snapshot(const Selection& selection, const std::string& name);

}  // namespace jail::changes
