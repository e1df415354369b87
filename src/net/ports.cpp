#include "net/ports.h"

#include <algorithm>

#include "net/dial.h"
#include "net/local_peer.h"
#include "policy/entries.h"
#include "sys/format.h"

namespace jail::net {
namespace {

sys::Task<SocketPtr> dial_host_port(Context& context, Permit permit) {
  Upstream upstream = co_await context.gate.connect(permit, CompanyProxies::Use::tunnel);
  co_return std::make_unique<Socket>(context.loop, std::move(upstream.socket));
}

/// Throws unless `client` is known not to be another user's.
void check_client(Gate& gate, int client, uint16_t host_port) {
  const policy::Endpoint port{Address::loopback4().host(), host_port};
  std::optional<uid_t> uid;
  try {
    uid = other_user_at(client, /*is_server=*/false);
  } catch (const sys::Error& error) {
    // A probe such as `nc -z` sends nothing, so it loses nothing and is not reported.
    char byte = 0;
    const ssize_t size = ::recv(client, &byte, 1, MSG_PEEK | MSG_DONTWAIT);
    if (size == 0 || (size < 0 && errno != EAGAIN)) throw;
    throw gate.refuse(port, error.what());
  }
  if (!uid) return;
  throw gate.refuse(
      port, sys::format("another user (uid {}) has connected to this published port", *uid));
}

sys::Task<SocketPtr> dial_published(Context& context, int client, policy::PublishedPort port) {
  check_client(context.gate, client, port.host_port);
  co_return co_await dial_loopback(context.loop, context.inside, port.jail_port);
}

sys::Task<> join_to(Context& context, sys::Fd accepted, sys::Task<SocketPtr> opening) {
  Socket client(context.loop, std::move(accepted));
  SocketPtr server;
  try {
    server = co_await opening;
  } catch (const sys::Error&) {
    client.abort();  // The nearest thing to "connection refused" once it has been accepted.
    throw;
  }
  co_await context.relay.join(client, *server);
}

}  // namespace

std::optional<uint16_t> host_port_in(const policy::HostPattern& hosts) {
  const auto host = hosts.exact_host();
  if (!host || !host->is_localhost()) return {};
  return hosts.port();
}

policy::Item as_host_port(const policy::Item& item) {
  const auto port =
      item.key == "network.allow" ? host_port_in(policy::host_pattern(item.value)) : std::nullopt;
  if (!port) return item;
  policy::Item host_port = item;
  host_port.key = "network.host_ports";
  host_port.value.type = policy::Value::Type::number;
  host_port.value.text = std::to_string(*port);
  return host_port;
}

bool Ports::is_published(uint16_t jail_port) const {
  return std::ranges::any_of(
      published_, [&](const auto& entry) { return entry.second.jail_port == jail_port; });
}

Ports::Listeners Ports::listen(Side side, uint16_t port, const Context::Service& service) {
  const auto open = [&](const Address& address) -> Opening {
    if (side == Side::inside) return context_.serve_inside(address, port, service);
    return context_.serve(listen_on(context_.outside, address, port), service);
  };
  Listeners listeners;
  listeners.push_back(open(Address::loopback4()));
  try {
    listeners.push_back(open(Address::loopback6()));
  } catch (const sys::Error& error) {
    // IPv6 may be off. But if another program has the port there, "localhost" could reach it.
    if (error.code() == EADDRINUSE) throw;
  }
  return listeners;
}

void Ports::open_host_port(uint16_t port) {
  const policy::Endpoint target{Address::loopback4().host(), port};
  const policy::Verdict verdict = context_.gate.rules().decide(target);
  if (is_host_port(port) || !verdict.allowed()) return;
  if (port == policy::kProxyPort || port == policy::kResolverPort) {
    throw sys::Error(
        sys::format("cannot forward port {} of your machine: jail uses that port inside", port),
        "move your server to another port");
  }
  const Permit permit{target, verdict.origin->str()};
  auto listeners = listen(Side::inside, port, [&context = context_, permit](sys::Fd client) {
    if (context.proxy.inspects(permit.target)) {
      return context.proxy.pass_tunnel(permit.target, std::move(client));
    }
    return join_to(context, std::move(client), dial_host_port(context, permit));
  });
  host_ports_.emplace(port, std::move(listeners));
}

void Ports::publish(policy::PublishedPort port) {
  if (!context_.inside) {
    if (port.host_port == port.jail_port) return;
    throw sys::Error(
        "this jail shares your machine's ports, so it cannot publish one under another number",
        sys::format("connect to port {}", port.jail_port));
  }
  const auto earlier = published_.find(port.host_port);
  if (earlier != published_.end() && earlier->second.jail_port == port.jail_port) return;
  const auto service = [&context = context_, port](sys::Fd client) {
    auto opening = dial_published(context, client.get(), port);
    return join_to(context, std::move(client), std::move(opening));
  };
  try {
    auto listeners = listen(Side::outside, port.host_port, service);
    published_.emplace(port.host_port, Published{port.jail_port, std::move(listeners)});
  } catch (const sys::Error& error) {
    const char* advice = error.code() == EACCES ? "choose a port above 1023"
                                                : "stop what uses it, or choose another port";
    throw sys::Error(sys::format("cannot publish on port {} of your machine: {}", port.host_port,
                                 sys::describe_errno(error.code())),
                     sys::format("{}: --publish HOSTPORT:{}", advice, port.jail_port),
                     error.code());
  }
}

}  // namespace jail::net
