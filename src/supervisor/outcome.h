// How a run ended, and how jail exits to match. The supervisor fills it in. The command chose the
// status, the refused targets and the changed paths, so those are not trusted.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "net/egress.h"
#include "sys/text.h"

namespace jail::plan {
struct Plan;
}

namespace jail::supervisor {

struct Outcome {
  int status = 0;  ///< As wait(2) gives it.
  /// The signal came from a key. Without jail it would have reached the caller's whole job.
  bool from_keyboard = false;
  std::vector<net::Refusal> refusals;
  sys::Strings held_paths;
  /// Each path with "added", "changed" or "deleted".
  std::vector<std::pair<std::string, std::string>> changed_files;
  std::string log_head;     ///< The hash of the audit log's last record, or "".
  std::string limit_hit;    ///< The key in [limits], or "".
  size_t left_running = 0;  ///< The processes that had to be ended with the command.

  std::shared_ptr<const plan::Plan> plan;  ///< As it was at the end, with any live grants.

  /// The number that a shell would show.
  int exit_code() const;
};

/// Ends this process the way the command ended.
[[noreturn]] void exit_like(const Outcome& outcome);

}  // namespace jail::supervisor
