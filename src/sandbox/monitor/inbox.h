// The write monitor's two inputs: the seccomp listener, and the channel to the supervisor, whose
// orders it trusts. When either has ended, so does the monitor.
#pragma once

#include "sandbox/monitor/areas.h"
#include "sandbox/monitor/protocol.h"
#include "sandbox/seccomp_notify.h"

namespace jail::sandbox::monitor {

/// Until a notification has been received, a signal can fail its call with EINTR. So a thread does
/// nothing else. It uses so little time that the scheduler lets it run first.
class Inbox {
 public:
  /// The supervisor's other orders go to `areas`.
  Inbox(int listener, Channel::Peer supervisor, Areas& areas);

  seccomp_notif next_call();
  /// Carries out the orders that have arrived.
  void catch_up();
  void tell(const Report& report);
  Verdict ask(const Report& report);
  const Announcer& announcer() const { return announcer_; }

 private:
  bool await_supervisor(short events) const;
  std::optional<Verdict> take_order();

  sys::Fd calls_;  ///< A pipe from that thread.
  Channel::Peer supervisor_;
  Areas& areas_;
  sys::Fd doorbell_;
  Announcer announcer_;
  bool may_pause_ = false;
};

}  // namespace jail::sandbox::monitor
