// The proxy process. It parses everything that the command and the network send: HTTP, SOCKS, DNS
// and TLS. It can open no file and no socket, and gets its connections from the supervisor.
#pragma once

#include <functional>
#include "sys/fd.h"

namespace jail::proxy {

/// Serves until the supervisor closes `channel`. `confine` is called once the event loop has its
/// descriptors, and before any message is read. If it throws, nothing is served.
void serve(sys::Fd channel, const std::function<void()>& confine);

}  // namespace jail::proxy
