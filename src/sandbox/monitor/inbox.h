// The write monitor's end of the channel to the supervisor, whose orders it trusts. When the
// channel ends, so does the monitor.
#pragma once

#include "sandbox/monitor/areas.h"
#include "sandbox/monitor/protocol.h"

namespace jail::sandbox::monitor {

class Inbox {
 public:
  /// The supervisor's other orders go to `areas`.
  Inbox(Channel::Peer supervisor, Areas& areas)
      : supervisor_(std::move(supervisor)), areas_(areas) {}

  int fd() const { return supervisor_.fd(); }
  /// Carries out the orders that have arrived.
  void catch_up();
  void tell(const Report& report);
  Verdict ask(const Report& report);
  const Announcer& announcer() const { return announcer_; }

 private:
  bool await_supervisor(short events) const;
  std::optional<Verdict> take_order();

  Channel::Peer supervisor_;
  Areas& areas_;
  sys::Fd doorbell_;
  Announcer announcer_;
  bool may_pause_ = false;
};

}  // namespace jail::sandbox::monitor
