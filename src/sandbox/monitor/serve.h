// Answers one notified call in the write monitor: it makes a write, and passes any other call on to
// the supervisor. The call's arguments are not trusted.
#pragma once

#include <linux/seccomp.h>

#include <set>

#include "sandbox/monitor/inbox.h"

namespace jail::sandbox::monitor {

/// One thread at a time may use it, so no other write of the command's comes between the moment at
/// which a path is resolved and the one at which it is used.
class Server {
 public:
  Server(const plan::LaunchSpec& spec, int listener, Inbox& inbox, Areas& areas);
  void answer(const seccomp_notif& notice);

 private:
  const plan::LaunchSpec& spec_;
  int listener_;
  Inbox& inbox_;
  Areas& areas_;
  std::set<int> observed_;  ///< The numbers of LaunchSpec::notified_calls.
};

}  // namespace jail::sandbox::monitor
