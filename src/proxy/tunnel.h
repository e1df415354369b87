#pragma once

#include "net/context.h"

namespace jail::proxy {

/// A connection from inside to one allowed host, whether it came by CONNECT, by SOCKS or to a
/// transparent listener. Many sites can share an address, so a TLS hello or an HTTP request on it
/// must name that host. Anything else is relayed as it is, unless the host has rules for requests.
class Tunnel {
 public:
  Tunnel(net::Context& context, net::Socket& client, policy::Endpoint target)
      : context_(context),
        client_(client),
        target_(std::move(target)),
        inspected_(context.inspects(target_)) {}

  /// Throws a Failure.
  sys::Task<> open();
  /// After open(), until both sides have finished.
  sys::Task<> carry();

 private:
  enum class Next : uint8_t { relay, http, open_tls, deny, refuse };

  sys::Task<Next> screen();
  sys::Task<bool> check_tls_hello();
  sys::Task<> open_tls();
  net::Permit permit() const { return {target_, rule_}; }

  net::Context& context_;
  net::Socket& client_;
  policy::Endpoint target_;
  std::string rule_;
  bool inspected_;
  net::SocketPtr server_;
  size_t sent_ahead_ = 0;
};

/// Serves a client that dialled what it took for `target`.
sys::Task<> serve_transparent(net::Context& context, net::Socket& client, policy::Endpoint target);

}  // namespace jail::proxy
