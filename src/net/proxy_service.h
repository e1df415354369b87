// The supervisor's half of a feature that has an extension in the proxy process
// (proxy/extension.h). Its questions come from the proxy, and so may be hostile.
#pragma once

#include "net/proxy_protocol.h"

namespace jail::net {

/// A connection that the supervisor has handed to the proxy, and that the proxy has not released.
struct ProxyConnection {
  protocol::ConnectionId id = 0;
  /// What the supervisor has allowed and dialled. Empty for a client of the feature's own socket.
  std::optional<policy::Endpoint> target;
};

class ProxyService {
 public:
  virtual ~ProxyService() = default;

  /// What the extension is started with, in each new proxy. It must hold no secret.
  virtual std::string settings() const = 0;
  /// Whether the extension adds secrets to requests for `target`, which are then inspected.
  virtual bool has_secrets_for(const policy::Endpoint& /*target*/) const { return false; }
  /// Whether the extension has to see all that goes to `target`, which then takes only HTTP.
  virtual bool checks_requests_to(const policy::Endpoint& /*target*/) const { return false; }

  /// A sys::Error is thrown again in the extension. For a question that no honest proxy asks, call
  /// ipc::throw_malformed(), which ends the proxy.
  virtual protocol::FeatureAnswer answer(const ProxyConnection& connection,
                                         std::string question) = 0;
  /// The connection has ended, or the proxy has.
  virtual void forget(protocol::ConnectionId connection) = 0;
};

/// Text from the proxy, made short and safe to keep and to print.
std::string sanitize(std::string_view text);

}  // namespace jail::net
