#include "features/containers/port_mirror.h"

#include <linux/netlink.h>

#include <algorithm>
#include <array>

#include "features/containers/protocol.h"
#include "net/dial.h"
#include "net/socket_table.h"
#include "sys/files.h"

namespace jail::containers {
namespace {

constexpr std::chrono::milliseconds kMirrorInterval{100};
constexpr std::chrono::seconds kQueryTimeout{5};
constexpr size_t kMaxMirrorTasks = 4096;
using Datagram = std::array<char, 4096>;

sys::Task<> until_readable(sys::Watch& watch) {
  sys::Ready readable(watch, &sys::Watch::when_readable);
  co_await readable;
}

}  // namespace

PortMirror::PortMirror(sys::Loop& loop, net::SocketSource engine)
    : loop_(loop), name_server_(net::host_socket(AF_INET, SOCK_DGRAM, 0)), timer_(loop) {
  jail_.sockets = net::host_socket;
  jail_.addresses = {net::Address::loopback4(), net::Address::loopback6()};
  engine_.sockets = std::move(engine);
  // On every address, so that a container finds it at host.docker.internal.
  engine_.addresses = {net::Address::v4(INADDR_ANY)};
  for (Side* side : {&jail_, &engine_})
    side->diag = side->sockets(AF_NETLINK, SOCK_RAW, NETLINK_SOCK_DIAG);
  const net::SocketAddress local(net::Address::parse(kJailAddress).value_or(net::Address()),
                                 policy::kResolverPort);
  sys::check(::bind(name_server_.get(), local.get(), local.size()), "open the engine's resolver");
  tasks_.spawn(serve_queries());
  update();
}

void PortMirror::update() {
  timer_.start(kMirrorInterval, [this] { update(); });
  mirror(engine_, jail_);
  mirror(jail_, engine_);
}

void PortMirror::mirror(const Side& from, Side& to) {
  std::map<uint16_t, net::Address> wanted;
  for (const net::TcpSocket& found : net::tcp_listeners_by_diag(from.diag.get())) {
    const auto& [address, port] = found.local;
    const auto copies = from.copies.find(port);
    const bool is_copy = copies != from.copies.end() &&
                         std::ranges::count(copies->second, found.inode, &Copy::inode) > 0;
    if (is_copy || port == policy::kResolverPort || !found.local.serves_loopback()) continue;
    wanted.emplace(port,
                   address == net::Address::loopback6() ? address : net::Address::loopback4());
  }
  std::erase_if(to.copies, [&](const auto& entry) { return !wanted.contains(entry.first); });
  for (const auto& [port, server] : wanted) {
    if (to.copies.contains(port)) continue;
    const auto accept = [this, &from, server = server, port = port](sys::Fd client) {
      if (tasks_.size() < kMaxMirrorTasks)
        tasks_.spawn(forward(std::move(client), from, server, port));
    };
    try {
      for (const net::Address& address : to.addresses) {
        sys::Fd socket = net::listen_on(to.sockets, address, port);
        const ino_t inode = sys::stat_of(socket.get()).st_ino;
        auto listener = std::make_unique<net::Listener>(loop_, std::move(socket), accept);
        to.copies[port].push_back({std::move(listener), inode});
      }
    } catch (const sys::Error&) {
      continue;  // That side has a server of its own on the port, or has no IPv6.
    }
  }
}

sys::Task<> PortMirror::forward(sys::Fd connection, const Side& side, net::Address address,
                                uint16_t port) {
  net::Socket client(loop_, std::move(connection));
  const std::span<const net::Address> addresses(&address, 1);
  sys::Fd dialled = co_await net::dial(loop_, side.sockets, addresses, port);
  net::Socket server(loop_, std::move(dialled));
  co_await relay_.join(client, server);
}

sys::Task<> PortMirror::serve_queries() {
  sys::Watch watch(loop_, name_server_.get());
  for (Datagram query{};;) {
    co_await until_readable(watch);
    sockaddr_in client{};
    socklen_t length = sizeof client;
    const ssize_t size = ::recvfrom(name_server_.get(), query.data(), query.size(), 0,
                                    reinterpret_cast<sockaddr*>(&client), &length);
    if (size > 0 && tasks_.size() < kMaxMirrorTasks)
      tasks_.spawn(forward_query(std::string(query.data(), size), client));
  }
}

sys::Task<> PortMirror::forward_query(std::string query, sockaddr_in client) {
  const sys::Fd socket = net::host_socket(AF_INET, SOCK_DGRAM, 0);
  const net::SocketAddress resolver(net::Address::loopback4(), policy::kResolverPort);
  ::sendto(socket.get(), query.data(), query.size(), 0, resolver.get(), resolver.size());
  sys::Watch watch(loop_, socket.get());
  auto answered = until_readable(watch);
  co_await sys::run_for(loop_, kQueryTimeout, answered);
  Datagram answer{};
  const ssize_t size = ::recv(socket.get(), answer.data(), answer.size(), 0);
  if (size <= 0) co_return;
  ::sendto(name_server_.get(), answer.data(), size, 0, reinterpret_cast<sockaddr*>(&client),
           sizeof client);
}

}  // namespace jail::containers
