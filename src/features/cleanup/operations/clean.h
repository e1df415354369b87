// Removes what has long been unused from the state folder, in two steps so that the user can be
// asked between them. The caller's process runs it, and the request is trusted.
#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "features/cleanup/operations/unused_state.h"
#include "sys/error.h"

namespace jail::cleanup {

struct CleanRequest {
  std::chrono::milliseconds unused_for{};
  bool held = false;  ///< Also held changes that the user has not reviewed.
  bool only_containers = false;
  /// Only the system layers of the project in the current directory, whatever their age.
  bool only_system = false;
};

struct CleanPreview {
  std::vector<UnusedState> unused;
  size_t held_kept = 0;  ///< How many runs' held changes are old enough, but were not asked for.
};

struct Removal {
  bool removed = false;  ///< False without an error if a run has begun to use it again.
  std::optional<sys::Error> error;
};

/// Removes nothing. `user` must outlive the result.
CleanPreview preview_clean(const host::User& user, const CleanRequest& request);

/// Returns one Removal for each of `preview.unused`, in the same order.
std::vector<Removal> carry_out_clean(const CleanPreview& preview);

}  // namespace jail::cleanup
