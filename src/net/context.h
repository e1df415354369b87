// What the supervisor's listeners for one jail share. It accepts clients, and reads none of their
// bytes.
#pragma once

#include "net/gate.h"
#include "net/listener.h"
#include "net/proxy_monitor.h"
#include "net/relay.h"
#include "net/virtual_listeners.h"

namespace jail::net {

/// What all the connections of one jail share.
class Context {
 public:
  /// The task may outlive the Service, so it must not refer to that.
  using Service = std::function<sys::Task<>(sys::Fd client)>;

  Context(sys::Loop& events, const policy::Network& rules, SocketSource jail_sockets,
          CompanyProxies proxies)
      : loop(events), inside(std::move(jail_sockets)), gate(events, rules, std::move(proxies)) {}

  /// Runs `service` for each connection to `socket`. Connections outlive the Listener.
  std::unique_ptr<Listener> serve(sys::Fd socket, Service service);
  /// The same, at an address in the jail. Throws sys::Error with the errno.
  Opening serve_inside(const Address& address, uint16_t port, Service service);

  sys::Loop& loop;
  /// Empty if the jail has no network namespace. It then uses `virtual_listeners`.
  const SocketSource inside;
  VirtualListeners virtual_listeners;
  const SocketSource outside = host_socket;
  Gate gate;
  Relay relay;  ///< For forwarded ports, whose bytes are not parsed.
  ProxyMonitor proxy{loop, gate};

 private:
  Listener::Handler handler_for(Service service);

  sys::TaskGroup connections_;  // Last, as they use all of the above.
};

}  // namespace jail::net
