// The write monitor's two inputs: the seccomp listener, and the channel to the supervisor, whose
// orders it trusts. When either has ended, so does the monitor.
#pragma once

#include <deque>

#include "sandbox/monitor/areas.h"
#include "sandbox/monitor/protocol.h"
#include "sandbox/seccomp_notify.h"

namespace jail::sandbox::monitor {

/// Until a notification has been received, a signal can fail its call with EINTR. So this receives
/// them also while it waits for the supervisor, and queues them.
class Inbox {
 public:
  /// The supervisor's other orders go to `areas`.
  Inbox(int listener, Channel::Peer supervisor, Areas& areas)
      : listener_(listener), supervisor_(std::move(supervisor)), areas_(areas) {}

  seccomp_notif next_call();
  /// Carries out the orders that have arrived.
  void catch_up();
  void tell(const Report& report);
  Verdict ask(const Report& report);

 private:
  /// Waits until there is a notification, or the channel is ready for `events`. True for the
  /// latter.
  bool wait(short events);
  std::optional<Verdict> take_order();

  int listener_;
  Channel::Peer supervisor_;
  Areas& areas_;
  std::deque<seccomp_notif> queue_;
};

}  // namespace jail::sandbox::monitor
