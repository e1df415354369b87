// Finds what no run is using in the state folder. The caller's process runs it. Jailed commands
// wrote the content of the homes there, so that is not trusted.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "host/user.h"

namespace jail::cleanup {

/// Something in the state folder that no run is using.
struct UnusedState {
  /// "session", "home", "system", "containers", "log", "undo", "held", or "scrap" for a temporary
  /// file that a killed process has left.
  std::string kind;
  std::string name;
  std::string path;
  uint64_t bytes = 0;
  int64_t last_used = 0;  ///< In seconds since 1970.
  /// False if a run has begun to use it again. Throws sys::Error if it cannot be removed.
  std::function<bool()> remove;
};

/// All that was last used at least `age` ago, and every dead session. `user` must outlive them.
std::vector<UnusedState> find_unused_state(const host::User& user, std::chrono::milliseconds age);

/// The system layers in one project's state folder, unless a run is using them.
std::vector<UnusedState> find_system_layers(const host::User& user, const std::string& project);

}  // namespace jail::cleanup
