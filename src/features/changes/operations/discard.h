// Deletes a draft, a snapshot, or what a run wrote to guarded paths. The caller's process runs
// it. The request is trusted; what a session has written is not.
#pragma once

#include <functional>
#include <vector>

#include "features/changes/operations/rows.h"

namespace jail::changes {

struct DiscardRequest {
  Work work;  ///< One of pick_to_discard().
  /// Gets the changes that would be lost; none for a snapshot. Unless it returns true, nothing is
  /// deleted.
  std::function<bool(const Rows&)> confirm;
};

/// What the selected session has left to discard. Throws if that is nothing and paths were named.
std::vector<Work> pick_to_discard(const Selection& selection);

/// False if it was not confirmed.
bool discard_work(const Selection& selection, const DiscardRequest& request);

}  // namespace jail::changes
