// Serves the command's connections to the proxy port and socket. It runs in the proxy process.
#pragma once

#include "proxy/context.h"

namespace jail::proxy {

/// Serves one client of the proxy: plain HTTP, CONNECT or SOCKS5, as its first byte tells.
sys::Task<> serve_proxy_client(Context& context, net::Socket& client);

}  // namespace jail::proxy
