#include "sandbox/gvisor/mirror.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/un.h>

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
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

/// On Linux this walks the whole machine's table of connections, which can take 10 ms.
std::vector<Endpoint> listeners_in_proc() {
  constexpr std::string_view kListening = "0A";
  std::vector<Endpoint> found;
  for (const char* table : {"/proc/net/tcp", "/proc/net/tcp6"}) {
    const std::unique_ptr<FILE, int (*)(FILE*)> rows(std::fopen(table, "re"), std::fclose);
    std::array<char, 256> row{};
    while (rows && std::fgets(row.data(), row.size(), rows.get()) != nullptr) {
      // A row has a number, the local ADDRESS:PORT, the remote one and the state.
      const sys::Strings fields = sys::split(row.data(), ' ');
      if (fields.size() >= 4 && fields[3] == kListening) found.push_back(endpoint_in(fields[1]));
    }
  }
  return found;
}

/// Adds the TCP listeners of `family`. False if the kernel has no sock_diag, as gVisor has not.
bool ask_for_listeners(uint8_t family, std::vector<Endpoint>& found) {
  const sys::Fd diag(::socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  struct {
    nlmsghdr header;
    inet_diag_req_v2 wanted;
  } request{};
  request.header = {.nlmsg_len = sizeof request,
                    .nlmsg_type = SOCK_DIAG_BY_FAMILY,
                    .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP};
  request.wanted = {
      .sdiag_family = family, .sdiag_protocol = IPPROTO_TCP, .idiag_states = 1 << TCP_LISTEN};
  if (!diag || ::send(diag.get(), &request, sizeof request, 0) < 0) return false;
  std::string answer(size_t{32} * 1024, '\0');
  for (ssize_t size = 0; (size = ::recv(diag.get(), answer.data(), answer.size(), 0)) > 0;) {
    nlmsghdr header{};
    for (ssize_t at = 0; at < size; at += NLMSG_ALIGN(header.nlmsg_len)) {
      std::memcpy(&header, &answer[at], sizeof header);
      const char* body = &answer[at + sizeof header];
      if (header.nlmsg_type != SOCK_DIAG_BY_FAMILY) {
        int error = 0;
        std::memcpy(&error, body, sizeof error);
        return header.nlmsg_type == NLMSG_DONE && error == 0;
      }
      inet_diag_msg entry{};
      std::memcpy(&entry, body, sizeof entry);
      const std::string address(reinterpret_cast<const char*>(entry.id.idiag_src),
                                family == AF_INET ? sizeof(in_addr) : sizeof(in6_addr));
      found.push_back({address, ntohs(entry.id.idiag_sport)});
    }
  }
  return false;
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
  std::vector<Endpoint> bound;
  if (!ask_for_listeners(AF_INET, bound) || !ask_for_listeners(AF_INET6, bound))
    bound = listeners_in_proc();
  std::set<Endpoint> found;
  for (const auto& [address, port, path, has_packets] : bound) {
    if (address.find_first_not_of('\0') != std::string::npos) {
      found.insert({std::string(net::Address::from_bytes(address).bytes()), port});
      continue;
    }
    found.insert({std::string(net::Address::loopback4().bytes()), port});
    if (address.size() == sizeof(in6_addr))
      found.insert({std::string(net::Address::loopback6().bytes()), port});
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
