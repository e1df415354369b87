// The jail's name server, on UDP and TCP. It runs in the proxy process and parses the command's
// queries. The supervisor answers each name from the rules alone, so no query leaves.
#pragma once

#include "proxy/context.h"

namespace jail::proxy {

sys::Task<> serve_dns_datagrams(Context& context, sys::Fd socket);
sys::Task<> serve_dns_stream(Context& context, net::Socket& client);

}  // namespace jail::proxy
