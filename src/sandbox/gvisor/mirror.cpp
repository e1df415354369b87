#include "sandbox/gvisor/mirror.h"

#include <netinet/tcp.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <set>

#include "net/address.h"

namespace jail::sandbox::gvisor {
namespace {

using SocketCall = int (*)(int, const sockaddr*, socklen_t);

void enable(int socket, int level, int option) {
  const int on = 1;
  ::setsockopt(socket, level, option, &on, sizeof on);
}

/// A new socket after `call`, which is bind or connect.
sys::Fd socket_at(const Endpoint& endpoint, SocketCall call) {
  constexpr int kFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;
  if (!endpoint.path.empty()) {
    sockaddr_un address{.sun_family = AF_UNIX};
    endpoint.path.copy(address.sun_path, sizeof address.sun_path - 1);
    sys::Fd socket(
        ::socket(AF_UNIX, (endpoint.has_packets ? SOCK_SEQPACKET : SOCK_STREAM) | kFlags, 0));
    const bool ok = call(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0;
    return ok ? std::move(socket) : sys::Fd();
  }
  if (endpoint.address.size() != sizeof(in_addr) && endpoint.address.size() != sizeof(in6_addr))
    return {};
  const auto host = net::Address::from_bytes(endpoint.address);
  const net::SocketAddress address(host, endpoint.port);
  sys::Fd socket(::socket(host.family(), SOCK_STREAM | kFlags, 0));
  enable(socket.get(), SOL_SOCKET, SO_REUSEADDR);
  enable(socket.get(), IPPROTO_TCP, TCP_NODELAY);
  const bool ok = call(socket.get(), address.get(), address.size()) == 0 || errno == EINPROGRESS;
  return ok ? std::move(socket) : sys::Fd();
}

/// Reads the local ADDRESS:PORT of a row of /proc/net/tcp. Each group of eight hex digits is four
/// bytes of the address, in this CPU's byte order.
Endpoint endpoint_in(const std::string& field) {
  const size_t colon = field.find(':');
  Endpoint endpoint{.port =
                        static_cast<uint16_t>(std::stoul(field.substr(colon + 1), nullptr, 16))};
  for (size_t at = 0; at + 8 <= colon; at += 8) {
    const auto word = static_cast<uint32_t>(std::stoul(field.substr(at, 8), nullptr, 16));
    endpoint.address += ipc::encode(word).bytes;
  }
  return endpoint;
}

}  // namespace

sys::Fd begin_connecting(const Endpoint& target) { return socket_at(target, ::connect); }

void Mirror::follow(const std::vector<Endpoint>& wanted) {
  const std::set<Endpoint> kept(wanted.begin(), wanted.end());
  std::erase_if(listeners_, [&](const auto& entry) { return !kept.contains(entry.first); });
  for (const Endpoint& endpoint : kept) {
    if (listeners_.contains(endpoint)) continue;
    if (!endpoint.path.empty()) ::unlink(endpoint.path.c_str());
    sys::Fd socket = socket_at(endpoint, ::bind);
    if (socket && ::listen(socket.get(), SOMAXCONN) == 0) listeners_[endpoint] = std::move(socket);
  }
}

std::vector<Endpoint> Mirror::others() const {
  constexpr std::string_view kListening = "0A";
  std::set<Endpoint> found;
  for (const char* table : {"/proc/net/tcp", "/proc/net/tcp6"}) {
    const std::unique_ptr<FILE, int (*)(FILE*)> rows(std::fopen(table, "re"), std::fclose);
    std::array<char, 256> row{};
    while (rows && std::fgets(row.data(), row.size(), rows.get()) != nullptr) {
      // A row has a number, the local ADDRESS:PORT, the remote one and the state.
      const sys::Strings fields = sys::split(row.data(), ' ');
      if (fields.size() < 4 || fields[3] != kListening) continue;
      const auto [address, port, path, has_packets] = endpoint_in(fields[1]);
      if (address.find_first_not_of('\0') != std::string::npos) {
        found.insert({std::string(net::Address::from_bytes(address).bytes()), port});
        continue;
      }
      found.insert({std::string(net::Address::loopback4().bytes()), port});
      if (address.size() == sizeof(in6_addr))
        found.insert({std::string(net::Address::loopback6().bytes()), port});
    }
  }
  std::erase_if(found, [&](const Endpoint& endpoint) { return listeners_.contains(endpoint); });
  return {found.begin(), found.end()};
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
