// Starts, restarts and stops the policy's services, in the session's supervisor. Their definitions
// are trusted; their output and exit statuses are not.
#pragma once

#include <list>

#include "features/services/settings.h"
#include "supervisor/run_context.h"
#include "sys/task.h"

namespace jail::services {

/// A service runs either in the command's jail, as with `jail enter`, or in a jail of its own,
/// under a second supervisor.
class Services : public supervisor::RunningFeature {
 public:
  explicit Services(const supervisor::RunContext& context);
  ~Services() override;

  /// Calls `ready` when every service that has a port listens on it. If one never does, the loop
  /// ends with a sys::Error.
  void when_ready(const sys::Callback& ready) override;
  void set_paused(bool paused) override;
  /// Ends all restarts, and asks the services that have their own jail to stop.
  void stop(std::chrono::milliseconds grace) override;
  /// Waits until the services' own jails are gone.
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
  /// Each of these two runs the service once, and gives its wait status. That is empty if the jail
  /// is stopping, and the service was not started.
  sys::Task<std::optional<int>> run_in_shared_jail(Instance& service);
  sys::Task<std::optional<int>> run_in_own_jail(Instance& service);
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
