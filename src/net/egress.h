// The supervisor's interface to the network of one jail. Its callers are trusted.
#pragma once

#include <memory>
#include <vector>

#include "net/observer.h"
#include "net/refusals.h"
#include "net/socket.h"
#include "net/virtual_listeners.h"
#include "policy/network.h"
#include "sys/fd.h"
#include "sys/loop.h"
#include "sys/task.h"

namespace jail::net {

/// The hidden subcommand that runs the proxy process. Its standard input is its channel.
constexpr const char* kProxySubcommand = "__proxy";

class ProxyService;
class TlsAuthority;
class TrustedRoots;

/// Every way out of the jail's network namespace, and the published ways in. The supervisor
/// decides and dials. Whatever has to be parsed goes to the proxy process.
class Egress {
 public:
  /// Brings the jail's loopback up and opens its listeners, with sockets that `inside` makes in the
  /// jail's namespace. Reads the company proxy from this process's environment. `loop` must
  /// outlive the Egress, and SIGPIPE must be blocked. Throws sys::Error.
  Egress(sys::Loop& loop, const policy::Network& rules, SocketSource inside);
  ~Egress();

  /// How the user is told that the proxy process has ended.
  void notify_with(std::function<void(const std::string&, const sys::Strings& details)> notifier);

  // These three are to be called before the command starts.
  /// Lets the proxy terminate TLS for the domains that have a credential or a request rule.
  void inspect_tls_with(TlsAuthority authority, TrustedRoots roots);
  /// Starts the named feature's extension in the proxy, and sends its questions to `service`, until
  /// the result is destroyed. Throws sys::Error.
  [[nodiscard]] Opening add_service(const std::string& feature, ProxyService& service);
  /// Hands the clients of `listener` to that extension, until the result is destroyed.
  [[nodiscard]] Opening serve_feature(const std::string& feature, sys::Fd listener);

  /// Sets the observer, or with nullptr removes it.
  void observe(Observer* observer);
  Observer* observer() const;
  /// A connection to a domain that is not listed, denied or quiet waits for `asker`. That may call
  /// allow(), or return true to let this one connection through. Many may wait at once, and any may
  /// be cancelled. nullptr removes the asker.
  void ask_with(std::function<sys::Task<bool>(policy::Endpoint)> asker);
  /// What the proxy has to ask the user waits for `approver`, whose text is safe to print. Many may
  /// wait at once, and any may be cancelled. Without an approver, every answer is no.
  void approve_with(std::function<sys::Task<bool>(std::string title, sys::Strings lines)> approver);

  /// Adds to the rules. `deny` and `offline` still win.
  void allow(policy::Sourced<policy::HostPattern> hosts);
  const policy::Network& rules() const;

  /// Serves the proxy on one more listening socket.
  void serve_proxy(sys::Fd listener);

  /// Makes a port in the jail reachable on the loopback of the user's machine. Throws sys::Error
  /// with cause and fix.
  void publish(policy::PublishedPort port);
  /// Stops listening on `host_port`. Connections that are open stay so.
  void unpublish(uint16_t host_port);

  // For a jail without a network namespace, whose `inside` is empty.
  const VirtualListeners& virtual_listeners() const;
  /// Serves `name` at the address that the command's /etc/hosts has for it, if it is allowed.
  void add_fake_ip(const policy::Host& name, const Address& address);
  /// Records a connection that found no virtual listener.
  void note_refusal(const policy::Endpoint& target);

  /// In order of first refusal, without the quiet ones.
  std::vector<Refusal> refusals() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace jail::net
