// Delays the answer to a TLS hello until Node is ready for it. It runs in the proxy process.
//
// Agents such as https-proxy-agent, which npm uses, give Node's HTTP client a socket whose hello
// has just been sent. Later in the same turn of its event loop, Node 24.24 peeks at that socket,
// and fails with "socket hang up" if it finds any bytes. A distant server is never that quick, but
// the proxy is. The peek sends nothing, so the only sign that it is over is that Node has gone to
// sleep.
#pragma once

#include "proxy/extension.h"

namespace jail::credentials {

/// Completes once all of the jail's processes sleep. In a jail that stays busy, it completes when
/// a distant server could have answered and each thread has had its turn on a CPU.
sys::Task<> await_sleeping_jail(sys::Loop& loop, const proxy::ServiceLink& vault,
                                net::protocol::ConnectionId connection);

}  // namespace jail::credentials
