#pragma once

#include <list>

#include "features/services/settings.h"
#include "supervisor/run_context.h"
#include "sys/task.h"

namespace jail::services {

/// Keeps the policy's services running. A plain one is a guest in the command's jail; one that is
/// apart has a jail of its own, under a supervisor of its own.
class Services : public supervisor::RunningFeature {
 public:
  explicit Services(const supervisor::RunContext& context);
  ~Services() override;

  /// Calls `ready` when each that has a port listens on it. If one never does, the loop ends with
  /// a sys::Error.
  void when_ready(sys::Callback ready) override;
  void set_paused(bool paused) override;
  /// No more restarts. Asks those that are apart to end.
  void stop(std::chrono::milliseconds grace) override;
  /// Waits until those are gone.
  void finish(supervisor::Outcome& outcome) override;

  struct Report {
    std::string name;
    const char* state;
    int restarts;
  };
  std::vector<Report> report() const;

 private:
  struct Instance;

  sys::Task<> keep_running(Instance& service);
  /// Each of these two runs the service once, and gives its wait status.
  sys::Task<int> run_as_guest(Instance& service);
  sys::Task<int> run_in_own_jail(Instance& service);
  sys::Task<> await_all(sys::Callback ready);

  const supervisor::RunContext& context_;
  std::list<Instance> services_;
  bool stopping_ = false;
  std::shared_ptr<sys::Event> resumed_;  // Set while the session is paused.
  sys::TaskGroup tasks_;
};

/// Ends when something accepts connections on that port of the jail's loopback.
sys::Task<> await_port(const supervisor::RunContext& context, uint16_t port);

}  // namespace jail::services
