#include "net/context.h"

#include "features/credentials/proxy/broker.h"
#include "net/bounds.h"

namespace jail::net {
namespace {

sys::Task<> run(sys::Loop& loop, sys::Fd fd, std::shared_ptr<const Context::Service> service) {
  Socket client(loop, std::move(fd));
  co_await (*service)(client);
}

}  // namespace

bool Context::inspects(const policy::Endpoint& target) const {
  return broker && broker->inspects(target);
}

Listener::Handler Context::handler_for(Service service) {
  return [this, shared = std::make_shared<const Service>(std::move(service))](sys::Fd client) {
    if (connections_.size() >= kMaxConnections) return gate.refuse_crowd();
    connections_.spawn(run(loop, std::move(client), shared));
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
