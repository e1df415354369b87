#include "proxy/server.h"

#include <malloc.h>

#include <csignal>
#include <list>

#include "feature_table.h"
#include "net/bounds.h"
#include "net/listener.h"
#include "proxy/dns/resolver.h"
#include "proxy/proxy_client.h"
#include "proxy/tunnel.h"

namespace jail::proxy {
namespace {

const ExtensionHook& hook_named(const std::string& name) {
  for (const Feature* feature : features()) {
    const ExtensionHook* hook = feature->proxy_extension;
    if (hook != nullptr && hook->name == name) return *hook;
  }
  throw sys::Error("no feature has the proxy extension " + name);
}

class Server {
 public:
  Server(sys::Loop& loop, sys::Fd channel)
      : link_(loop, std::move(channel),
              [this](protocol::ToProxy message) {
                std::visit([this](auto& one) { this->handle(std::move(one)); }, message);
              }),
        context_{loop, link_} {}

  void announce(const std::string& problem) { link_.tell(protocol::Started{problem}); }

 private:
  void handle(protocol::Settings settings) {
    context_.network.rules = std::move(settings.request_rules);
    for (auto& hosts : settings.checked.hosts) context_.network.checked.push_back({hosts, {}});
    for (auto& [name, bytes] : settings.features) {
      context_.extensions[name] =
          hook_named(name).start(context_.loop, ServiceLink(link_, name), std::move(bytes));
    }
  }

  static void handle(const protocol::Reply& /*reply*/) {}  // The link takes these.
  void handle(const protocol::TrustRoots& roots) { context_.tls_trust.add(roots.certificates); }

  void handle(protocol::Listen order) {
    if (order.role == protocol::Role::dns_datagrams) {
      return tasks_.spawn(serve_dns_datagrams(context_, std::move(order.socket)));
    }
    const auto accept = [this, role = order.role](sys::Fd client) {
      handle(protocol::ServeClient{role, std::move(client)});
    };
    net::Listener& listener =
        listeners_.emplace_back(context_.loop, std::move(order.socket), accept);
    listener.on_dropped = [this] { link_.report_overload(); };
  }

  void handle(protocol::ServeClient order) {
    if (has_room_for(order.client)) tasks_.spawn(serve_client(std::move(order)));
  }

  void handle(protocol::ServeTunnel order) {
    const policy::Endpoint target = policy::parse_authority(order.target).value();
    std::unique_ptr<Permit> permit;
    if (auto* opened = std::get_if<protocol::Opened>(&order.answer)) {
      permit = std::make_unique<Permit>(context_.loop, link_, target, std::move(*opened));
    }
    if (has_room_for(order.client))
      tasks_.spawn(serve_tunnel(std::move(order), target.port, std::move(permit)));
  }

  void handle(protocol::ServeFeatureClient order) {
    if (!has_room_for(order.client)) return link_.release(order.connection);
    tasks_.spawn(serve_feature_client(std::move(order)));
  }

  bool has_room_for(const sys::Fd& client) {
    const bool has_room =
        client && !net::is_spare_descriptor(client.get()) && tasks_.size() < net::kMaxConnections;
    if (!has_room) link_.report_overload();
    return has_room;
  }

  sys::Task<> serve_client(protocol::ServeClient order) {
    net::Socket client(context_.loop, std::move(order.client));
    auto serving = order.role == protocol::Role::proxy ? serve_proxy_client(context_, client)
                                                       : serve_dns_stream(context_, client);
    co_await serving;
  }

  sys::Task<> serve_tunnel(protocol::ServeTunnel order, uint16_t port,
                           std::unique_ptr<Permit> permit) {
    net::Socket client(context_.loop, std::move(order.client));
    std::string response;
    Tunnel tunnel(context_, client);
    try {
      if (!permit) throw_problem(std::get<protocol::Problem>(order.answer));
      co_await tunnel.open(std::move(permit));
    } catch (const net::Failure& failure) {
      response = failure_response(failure);
    }
    if (response.empty()) co_return co_await tunnel.carry();
    co_await reject_client(context_.loop, client, port, std::move(response));
  }

  sys::Task<> serve_feature_client(protocol::ServeFeatureClient order) {
    const protocol::ConnectionId id = order.connection;
    const std::shared_ptr<void> release(nullptr, [this, id](void*) { link_.release(id); });
    net::Socket client(context_.loop, std::move(order.client));
    co_await context_.extensions.at(order.feature)->serve(client, id);
  }

  SupervisorLink link_;
  Context context_;
  std::list<net::Listener> listeners_;
  sys::TaskGroup tasks_;  // Last, as they use all of the above.
};

}  // namespace

void serve(sys::Fd channel, const std::function<void()>& confine) {
  std::signal(SIGPIPE, SIG_IGN);  // splice(2) has no MSG_NOSIGNAL.
  // Buffers are freed whenever a connection waits. With malloc's defaults, each would go back to
  // the kernel and be faulted in again.
  ::mallopt(M_MMAP_THRESHOLD, 1 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 2 << 20);
  sys::Loop loop;
  Server server(loop, std::move(channel));
  try {
    confine();
  } catch (const sys::Error& error) {
    return server.announce(error.what());
  }
  server.announce("");
  loop.run();
}

}  // namespace jail::proxy
