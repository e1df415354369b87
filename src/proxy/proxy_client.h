#pragma once

#include "net/context.h"

namespace jail::proxy {

/// Serves one client of the proxy: plain HTTP, CONNECT or SOCKS5, as its first byte tells.
sys::Task<> serve_proxy_client(net::Context& context, net::Socket& client);

}  // namespace jail::proxy
