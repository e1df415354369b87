#include "net/local_peer.h"

#include <unistd.h>

#include <cstdlib>

#include "net/netlink.h"
#include "net/socket_table.h"
#include "sys/error.h"

namespace jail::net {
namespace {

std::optional<TcpEnd> end_of(int socket, decltype(::getsockname)* get) {
  sockaddr_in6 storage{};  // The port has the same place in a sockaddr_in.
  socklen_t size = sizeof storage;
  auto* generic = reinterpret_cast<sockaddr*>(&storage);
  const auto address = get(socket, generic, &size) == 0 ? Address::from(generic) : std::nullopt;
  if (!address) return {};
  return TcpEnd{*address, ntohs(storage.sin6_port)};
}

/// Whether the connection has come in through another interface than loopback, and so from another
/// kernel. With mirrored networking, WSL2 delivers connections from Windows to 127.0.0.1 that way.
bool is_from_another_kernel(int socket) {
  const int on = 1;
  std::array<char, CMSG_SPACE(sizeof(in_pktinfo))> message{};
  socklen_t size = message.size();
  if (::setsockopt(socket, IPPROTO_IP, IP_PKTINFO, &on, sizeof on) != 0 ||
      ::getsockopt(socket, IPPROTO_IP, IP_PKTOPTIONS, message.data(), &size) != 0)
    return false;
  const auto packet = netlink::struct_in<in_pktinfo>({&message[CMSG_LEN(0)], sizeof(in_pktinfo)});
  return packet.ipi_ifindex > netlink::kLoopbackIndex;
}

bool is_other_person(uid_t uid) {
  constexpr uid_t kFirstPerson = 1000;
  // From systemd's DynamicUser= to "nobody".
  constexpr uid_t kFirstDynamic = 61184;
  constexpr uid_t kNobody = 65534;
  const char* invoker = ::secure_getenv("SUDO_UID");
  return uid >= kFirstPerson && (uid < kFirstDynamic || uid > kNobody) && uid != ::geteuid() &&
         (invoker == nullptr || std::to_string(uid) != invoker);
}

}  // namespace

std::optional<uid_t> other_user_at(int socket, bool is_server) {
  const auto own = end_of(socket, ::getsockname);
  const auto peer = end_of(socket, ::getpeername);
  if (own && peer) {
    // A connection has no owner until it is accepted, and a listener may be closed after that.
    const auto listener = is_server ? find_tcp_socket(*peer, {own->address, 0}) : std::nullopt;
    if (listener && is_other_person(listener->uid)) return listener->uid;
    const auto found = find_tcp_socket(*peer, *own);
    if (found && is_other_person(found->uid)) return found->uid;
    if (found ? found->inode != 0 : is_from_another_kernel(socket)) return {};
  }
  // A server that has closed reads nothing more, but a closed client's bytes can still be read.
  if (is_server) return {};
  throw sys::Error("a client closed its socket before jail could tell which user it belongs to");
}

}  // namespace jail::net
