#include "sandbox/gvisor/resolver.h"

#include <algorithm>
#include <array>

#include "net/address.h"
#include "policy/network.h"

namespace jail::sandbox::gvisor {

void ResolverClients::ask(const frame::Datagram& query) {
  constexpr size_t kMaxClients = 128;
  if (query.client.size() != sizeof(sockaddr_in)) ipc::throw_malformed("its address is none");
  auto client = std::ranges::find_if(clients_, [&](auto& it) { return it.first == query.client; });
  if (client == clients_.end()) {
    if (clients_.size() == kMaxClients) clients_.pop_back();
    clients_.emplace_front(query.client,
                           ::socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    client = clients_.begin();
  }
  const net::SocketAddress server(net::Address::loopback4(), policy::kResolverPort);
  ::sendto(client->second.get(), query.bytes.data(), query.bytes.size(), 0, server.get(),
           server.size());
}

void ResolverClients::add_events(std::vector<pollfd>& events) const {
  for (const auto& [client, socket] : clients_) events.push_back({socket.get(), POLLIN, 0});
}

std::vector<frame::Datagram> ResolverClients::answers(const std::vector<pollfd>& events) const {
  std::vector<frame::Datagram> found;
  for (const pollfd& event : events) {
    for (const auto& [client, socket] : clients_) {
      if (event.revents == 0) break;
      if (socket.get() != event.fd) continue;
      std::array<char, 4096> bytes{};
      const ssize_t count = ::recv(event.fd, bytes.data(), bytes.size(), 0);
      if (count > 0) found.push_back({client, {bytes.data(), static_cast<size_t>(count)}});
    }
  }
  return found;
}

}  // namespace jail::sandbox::gvisor
