// Screens and relays the command's bytes to one host. It runs in the proxy process.
#pragma once

#include "proxy/context.h"

namespace jail::proxy {

/// A connection from inside to one allowed host, whether it came by CONNECT, by SOCKS or to a
/// transparent listener. Many sites can share an address, so a TLS hello or an HTTP request on it
/// must name that host. Anything else is relayed as it is, unless the host has rules for requests.
class Tunnel {
 public:
  Tunnel(Context& context, net::Socket& client) : context_(context), client_(client) {}

  /// Asks the supervisor for a connection to `target`. Throws a Failure.
  sys::Task<> open(const policy::Endpoint& target);
  /// For a connection that the supervisor has already made, for a client of a fake address. Throws
  /// a Failure.
  sys::Task<> open(std::unique_ptr<Permit> permit);
  /// After open(), until both sides have finished.
  sys::Task<> carry();

 private:
  enum class Next : uint8_t { relay, http, open_tls, deny, refuse };

  sys::Task<Next> screen();
  sys::Task<bool> check_tls_hello();
  sys::Task<> open_tls();

  Context& context_;
  net::Socket& client_;
  std::unique_ptr<Permit> permit_;
  net::SocketPtr server_;
  size_t sent_ahead_ = 0;
  bool may_be_node_ = false;
};

/// Ends the connection of a client that dialled `port` directly: with `response` if it turns out to
/// speak HTTP, and else with a reset.
sys::Task<> reject_client(sys::Loop& loop, net::Socket& client, uint16_t port,
                          std::string response);

}  // namespace jail::proxy
