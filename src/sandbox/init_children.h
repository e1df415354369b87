// Carries out the supervisor's orders that concern the whole jail: enter, pause and stop. Init runs
// it, and trusts the orders.
#pragma once

#include <chrono>
#include <optional>

#include "sandbox/freezer.h"
#include "sandbox/job.h"

namespace jail::sandbox {

/// All the processes in the jail, as init sees them: the command, those started by order::Enter,
/// and their orphans.
class InitChildren {
 public:
  InitChildren(const plan::LaunchSpec& spec, std::span<const sock_filter> filter, Job& job,
               const InitChannel& control)
      : spec_(spec), filter_(filter), job_(job), control_(control) {}

  void obey(Order message);
  /// True once the command has ended and the other processes have exited or used up their grace
  /// period.
  bool are_done();
  /// The timeout for poll(2), after which are_done() must be called again.
  int timeout() const;

 private:
  using Clock = std::chrono::steady_clock;

  void admit(const InitChannel& caller) const;
  void set_frozen(bool frozen);
  void stop(std::chrono::milliseconds grace);

  const plan::LaunchSpec& spec_;
  std::span<const sock_filter> filter_;
  Job& job_;
  const InitChannel& control_;
  Freezer freezer_;
  std::optional<std::chrono::milliseconds> lingering_;
  std::optional<Clock::time_point> deadline_;
};

}  // namespace jail::sandbox
