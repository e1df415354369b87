#include "net/local_peer.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <unistd.h>

#include <cstdlib>

#include "net/address.h"
#include "net/socket.h"
#include "sys/files.h"
#include "sys/text.h"

namespace jail::net {
namespace {

struct TcpEnd {
  Address address;
  uint16_t port = 0;  ///< In network order.
};

std::optional<TcpEnd> end_of(int socket, decltype(::getsockname)* get) {
  sockaddr_in6 storage{};  // The port has the same place in a sockaddr_in.
  socklen_t size = sizeof storage;
  auto* generic = reinterpret_cast<sockaddr*>(&storage);
  const auto address = get(socket, generic, &size) == 0 ? Address::from(generic) : std::nullopt;
  if (!address) return {};
  return TcpEnd{*address, storage.sin6_port};
}

/// The owner of the socket at `end` that gets what `from` sends. Without a port, that is a
/// listener.
std::optional<uid_t> owner_by_diag(const TcpEnd& end, const TcpEnd& from) {
  struct Question {
    nlmsghdr header;
    inet_diag_req_v2 request;
  } question{{.nlmsg_len = sizeof(Question),
              .nlmsg_type = SOCK_DIAG_BY_FAMILY,
              .nlmsg_flags = NLM_F_REQUEST},
             {.sdiag_family = static_cast<uint8_t>(end.address.family()),
              .sdiag_protocol = IPPROTO_TCP,
              .idiag_states = ~0U}};
  inet_diag_sockid& id = question.request.id;
  id.idiag_sport = end.port;
  id.idiag_dport = from.port;
  end.address.bytes().copy(reinterpret_cast<char*>(id.idiag_src), sizeof id.idiag_src);
  from.address.bytes().copy(reinterpret_cast<char*>(id.idiag_dst), sizeof id.idiag_dst);
  id.idiag_if = 1;  // Loopback, so that a socket that is bound to that device is found too.
  id.idiag_cookie[0] = id.idiag_cookie[1] = INET_DIAG_NOCOOKIE;

  const sys::Fd diag(::socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  struct {
    nlmsghdr header;
    inet_diag_msg socket;
  } answer{};
  // The kernel has answered by the time send returns.
  if (::send(diag.get(), &question, sizeof question, 0) < 0 ||
      ::recv(diag.get(), &answer, sizeof answer, MSG_DONTWAIT) < 0 ||
      answer.header.nlmsg_type != SOCK_DIAG_BY_FAMILY)
    return {};
  return answer.socket.idiag_uid;
}

/// Reads ADDRESS:PORT as /proc/net/tcp has it, with each 32 bits of the address in host order.
TcpEnd end_in_table(const std::string& text) {
  const size_t colon = text.find(':');
  std::string bytes;
  for (size_t at = 0; at < colon; at += 8) {
    const auto word = static_cast<uint32_t>(std::stoul(text.substr(at, 8), nullptr, 16));
    bytes.append(reinterpret_cast<const char*>(&word), sizeof word);
  }
  return {Address::from_bytes(bytes),
          htons(static_cast<uint16_t>(std::stoul(text.substr(colon + 1), nullptr, 16)))};
}

/// The same answer as owner_by_diag(). It takes milliseconds, as the kernel walks all its buckets.
std::optional<uid_t> owner_by_table(const TcpEnd& end, const TcpEnd& from) {
  const auto v4 = sys::read_file("/proc/net/tcp");
  if (!v4) {
    throw sys::Error("cannot tell which user is at the other end of a local connection",
                     "load the kernel's tcp_diag module, or mount /proc without subset=pid");
  }
  std::optional<uid_t> wildcard;
  for (const auto& line : sys::split(*v4 + sys::read_file("/proc/net/tcp6").value_or(""), '\n')) {
    const sys::Strings fields = sys::split(line, ' ');
    if (fields.size() < 8 || fields[0] == "sl") continue;
    const TcpEnd local = end_in_table(fields[1]);
    const TcpEnd remote = end_in_table(fields[2]);
    if (local.port != end.port || remote.port != from.port ||
        (from.port != 0 && remote.address != from.address))
      continue;
    const auto uid = static_cast<uid_t>(std::stoul(fields[7]));
    if (local.address == end.address) return uid;
    if (!wildcard &&
        (local.address == Address() || (end.address.is_v4() && local.address == Address::v4(0))))
      wildcard = uid;
  }
  return wildcard;
}

/// A kernel without sock_diag answers as if there were no such socket.
std::optional<uid_t> owner_of_socket(const TcpEnd& end, const TcpEnd& from) {
  const auto owner = owner_by_diag(end, from);
  return owner ? owner : owner_by_table(end, from);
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
  if (!own || !peer) return {};
  // A connection has no owner until it is accepted, and a listener may be closed after that.
  const auto listener = is_server ? owner_of_socket(*peer, {own->address, 0}) : std::nullopt;
  if (listener && is_other_person(*listener)) return listener;
  const auto owner = owner_of_socket(*peer, *own);
  return owner && is_other_person(*owner) ? owner : std::nullopt;
}

}  // namespace jail::net
