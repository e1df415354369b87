// The write monitor's loop. It owns the jail's one seccomp listener: it makes the command's writes,
// and passes the other notified calls to the supervisor. No call is trusted.
#pragma once

#include "sandbox/monitor/areas.h"
#include "sandbox/monitor/inbox.h"

namespace jail::sandbox::monitor {

/// One thread makes all the writes, so no other write of the command's comes between the moment
/// at which a path is resolved and the one at which it is used.
[[noreturn]] void serve_calls(const plan::LaunchSpec& spec, int listener, Inbox& inbox,
                              Areas& areas);

}  // namespace jail::sandbox::monitor
