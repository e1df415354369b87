#include "net/context.h"

#include "net/bounds.h"

namespace jail::net {

Listener::Handler Context::handler_for(Service service) {
  return [this, start = std::move(service)](sys::Fd client) {
    if (connections_.size() >= kMaxConnections) return gate.refuse_crowd();
    connections_.spawn(start(std::move(client)));
  };
}

std::unique_ptr<Listener> Context::serve(sys::Fd socket, Service service) {
  auto listener =
      std::make_unique<Listener>(loop, std::move(socket), handler_for(std::move(service)));
  listener->on_dropped = [this] { gate.refuse_crowd(); };
  return listener;
}

Opening Context::serve_inside(const Address& address, uint16_t port, Service service) {
  if (!inside) return virtual_listeners.open(address, port, handler_for(std::move(service)));
  sys::Fd socket = listen_on(inside, address, port);
  if (is_spare_descriptor(socket.get())) throw sys::Error("too many open files", {}, EMFILE);
  return serve(std::move(socket), std::move(service));
}

}  // namespace jail::net
