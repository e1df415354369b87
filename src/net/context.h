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
  const SocketSource inside;  ///< Empty if the jail has no network namespace, and so has the next.
  VirtualListeners virtual_listeners;
  const SocketSource outside = host_socket;
  Gate gate;
  Relay relay;  ///< For ports, whose bytes nothing parses.
  ProxyMonitor proxy{loop, gate};

 private:
  Listener::Handler handler_for(Service service);

  sys::TaskGroup connections_;  // Last, as they use all of the above.
};

}  // namespace jail::net
