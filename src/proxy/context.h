// The state that all the connections of the proxy process share. It comes from the supervisor, and
// is trusted.
#pragma once

#include <map>

#include "net/relay.h"
#include "policy/network.h"
#include "proxy/extension.h"
#include "proxy/tls/server.h"
#include "proxy/tls/trust.h"

namespace jail::proxy {

struct Context {
  sys::Loop& loop;
  SupervisorLink& supervisor;
  /// Only its request rules and checked hosts are filled in. The allowlist stays in the supervisor.
  policy::Network network;
  std::map<std::string, std::unique_ptr<Extension>> extensions;
  net::Relay relay;
  TlsServer tls_server;
  TlsTrust tls_trust;
};

}  // namespace jail::proxy
