#include "sandbox/gvisor/mirror.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <set>

#include "net/socket_table.h"
#include "sys/unix_socket.h"

namespace jail::sandbox::gvisor {
namespace {

struct SocketCall {
  int (*for_path)(int, const std::string&);
  int (*for_address)(int, const sockaddr*, socklen_t);
};

void enable(int socket, int level, int option) {
  const int on = 1;
  ::setsockopt(socket, level, option, &on, sizeof on);
}

/// A new socket after `call`, which is bind or connect.
sys::Fd socket_at(const Endpoint& endpoint, SocketCall call) {
  constexpr int kFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;
  if (!endpoint.path.empty()) {
    sys::Fd socket(
        ::socket(AF_UNIX, (endpoint.has_packets ? SOCK_SEQPACKET : SOCK_STREAM) | kFlags, 0));
    return call.for_path(socket.get(), endpoint.path) == 0 ? std::move(socket) : sys::Fd();
  }
  if (endpoint.address.size() != sizeof(in_addr) && endpoint.address.size() != sizeof(in6_addr))
    return {};
  const auto host = net::Address::from_bytes(endpoint.address);
  const net::SocketAddress address(host, endpoint.port);
  sys::Fd socket(::socket(host.family(), SOCK_STREAM | kFlags, 0));
  enable(socket.get(), SOL_SOCKET, SO_REUSEADDR);
  enable(socket.get(), IPPROTO_TCP, TCP_NODELAY);
  const bool ok =
      call.for_address(socket.get(), address.get(), address.size()) == 0 || errno == EINPROGRESS;
  return ok ? std::move(socket) : sys::Fd();
}

}  // namespace

sys::Fd begin_connecting(const Endpoint& target) {
  return socket_at(target, {sys::connect_unix, ::connect});
}

void Mirror::follow(const std::vector<Endpoint>& wanted) {
  const std::set<Endpoint> kept(wanted.begin(), wanted.end());
  std::erase_if(listeners_, [&](const auto& entry) { return !kept.contains(entry.first); });
  for (const Endpoint& endpoint : kept) {
    if (listeners_.contains(endpoint)) continue;
    if (!endpoint.path.empty()) ::unlink(endpoint.path.c_str());
    sys::Fd socket = socket_at(endpoint, {sys::bind_unix, ::bind});
    if (socket && ::listen(socket.get(), SOMAXCONN) == 0) listeners_[endpoint] = std::move(socket);
  }
}

std::vector<Endpoint> Mirror::others() const try {
  std::set<Endpoint> found;
  for (const net::TcpSocket& listener : net::tcp_listeners()) {
    const net::TcpEnd& bound = listener.local;
    const auto add = [&](const net::Address& address) {
      found.insert({std::string(address.bytes()), bound.port});
    };
    add(bound.is_wildcard() ? net::Address::loopback4() : bound.address);
    if (bound.is_wildcard() && !bound.address.is_v4()) add(net::Address::loopback6());
  }
  std::erase_if(found, [&](const Endpoint& endpoint) { return listeners_.contains(endpoint); });
  return {found.begin(), found.end()};
} catch (const sys::Error&) {
  return {};  // Out of descriptors. The next call tries again.
}

void Mirror::add_events(std::vector<pollfd>& events) const {
  for (const auto& [endpoint, socket] : listeners_) events.push_back({socket.get(), POLLIN, 0});
}

void Mirror::accept(const std::vector<pollfd>& events,
                    const std::function<void(const Endpoint&, sys::Fd)>& on_client) const {
  std::set<int> ready;
  for (const pollfd& event : events) {
    if (event.revents != 0) ready.insert(event.fd);
  }
  for (const auto& [endpoint, socket] : listeners_) {
    if (!ready.contains(socket.get())) continue;
    sys::Fd client(::accept4(socket.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (!client) continue;
    if (endpoint.path.empty()) enable(client.get(), IPPROTO_TCP, TCP_NODELAY);
    on_client(endpoint, std::move(client));
  }
}

}  // namespace jail::sandbox::gvisor
