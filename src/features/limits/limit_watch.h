// Enforces the limits that the kernel does not, by polling the jail's /proc. The limit monitor runs
// it. The limits are trusted; the processes that it measures are the command's.
// Memory is not limited by RLIMIT_AS, because Node and Java reserve far more than they use.
#pragma once

#include <chrono>
#include <optional>

#include "features/limits/limit_method.h"
#include "sandbox/usage.h"

namespace jail::limits {

/// The limits that a run has hit.
struct Hits {
  bool timeout = false;
  bool idle_timeout = false;
  bool processes = false;
  bool ended_for_processes = false;
  uint64_t killed_for_memory = 0;
  std::string first_killed;  ///< Its name, if that is known.
};

/// What to watch for.
struct WatchRequest {
  Limits limits;
  LimitMethod memory;
  LimitMethod processes;
  bool output_unseen;  ///< Some output bypasses jail, so writes have to be detected through /proc.
};

/// How often to check for activity.
std::chrono::milliseconds idle_step(const Limits& limits);

class LimitWatch {
 public:
  using Clock = std::chrono::steady_clock;

  LimitWatch(const WatchRequest& request, const sandbox::Usage& usage);

  /// Does what is due. Returns when to call again, or nothing if there is no need.
  std::optional<Clock::time_point> look();
  void note_activity() { last_active_ = Clock::now(); }
  bool is_overdue() const { return hits_.timeout || hits_.idle_timeout; }
  Hits hits() const;

 private:
  using Delay = std::chrono::milliseconds;

  Delay check_time(Clock::time_point now);
  Delay end_command(Clock::time_point now);
  Delay check_processes(const std::vector<sandbox::Member>& members);
  Delay check_memory(std::vector<sandbox::Member> members, Clock::time_point now);

  WatchRequest request_;
  const sandbox::Usage& usage_;
  Hits hits_;
  Clock::time_point started_ = Clock::now();
  Clock::time_point last_active_ = started_;
  std::optional<Clock::time_point> asked_to_end_;
  uint64_t write_mark_ = 0;
  uint64_t memfd_bytes_ = 0;
  Clock::time_point memfds_due_ = started_;
  sys::Strings dying_;
};

}  // namespace jail::limits
