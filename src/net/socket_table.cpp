#include "net/socket_table.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/tcp.h>

#include <cstdio>
#include <memory>

#include "net/netlink.h"
#include "sys/fd.h"
#include "sys/format.h"
#include "sys/text.h"

namespace jail::net {
namespace {

sys::Fd open_diag() {
  return sys::Fd(::socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
}

/// Adds the sockets in the answer to `found`. Returns the errno, or 0.
int ask_diag(int diag, uint16_t flags, const inet_diag_req_v2& request,
             std::vector<TcpSocket>& found) {
  const auto add = [&](std::string_view payload) {
    const auto entry = netlink::struct_in<inet_diag_msg>(payload);
    const auto end = [&](const auto& address, uint16_t port) {
      const size_t size = entry.idiag_family == AF_INET ? sizeof(in_addr) : sizeof(in6_addr);
      return TcpEnd{Address::from_bytes(netlink::bytes_of(address).substr(0, size)), ntohs(port)};
    };
    found.push_back({end(entry.id.idiag_src, entry.id.idiag_sport),
                     end(entry.id.idiag_dst, entry.id.idiag_dport), entry.idiag_uid,
                     entry.idiag_inode});
  };
  return netlink::request(diag, SOCK_DIAG_BY_FAMILY, flags, netlink::bytes_of(request), add);
}

int dump_listeners(int diag, uint8_t family, std::vector<TcpSocket>& found) {
  const inet_diag_req_v2 request{
      .sdiag_family = family, .sdiag_protocol = IPPROTO_TCP, .idiag_states = 1U << TCP_LISTEN};
  return ask_diag(diag, NLM_F_DUMP, request, found);
}

std::optional<TcpSocket> find_by_diag(const TcpEnd& local, const TcpEnd& remote) {
  inet_diag_req_v2 request{.sdiag_family = static_cast<uint8_t>(local.address.family()),
                           .sdiag_protocol = IPPROTO_TCP,
                           .idiag_states = ~0U};
  inet_diag_sockid& id = request.id;
  id.idiag_sport = htons(local.port);
  id.idiag_dport = htons(remote.port);
  local.address.bytes().copy(reinterpret_cast<char*>(id.idiag_src), sizeof id.idiag_src);
  remote.address.bytes().copy(reinterpret_cast<char*>(id.idiag_dst), sizeof id.idiag_dst);
  id.idiag_if = netlink::kLoopbackIndex;  // So that a socket bound to that device is found too.
  id.idiag_cookie[0] = id.idiag_cookie[1] = INET_DIAG_NOCOOKIE;
  std::vector<TcpSocket> found;
  ask_diag(open_diag().get(), NLM_F_ACK, request, found);
  // If there is no such connection, the kernel answers with a listener on that port.
  if (found.empty() || found.front().remote.port != remote.port) return {};
  return found.front();
}

/// Parses a field such as "0100007F:0050". Each group of eight hex digits is four bytes of the
/// address, in this CPU's byte order.
TcpEnd end_in_proc(const std::string& field) {
  const size_t colon = field.find(':');
  std::string bytes;
  for (size_t at = 0; at < colon; at += 8)
    bytes += netlink::bytes_of(static_cast<uint32_t>(std::stoul(field.substr(at, 8), nullptr, 16)));
  return {Address::from_bytes(bytes),
          static_cast<uint16_t>(std::stoul(field.substr(colon + 1), nullptr, 16))};
}

/// Reads FOLDER/tcp and FOLDER/tcp6, each until `visit` returns false. Throws sys::Error.
void for_each_in_proc(const std::string& folder,
                      const std::function<bool(const TcpSocket&, bool listens)>& visit) {
  enum Column : uint8_t { kLocal = 1, kRemote = 2, kState = 3, kUid = 7, kInode = 9 };
  for (const std::string& path : {folder + "/tcp", folder + "/tcp6"}) {
    const std::unique_ptr<FILE, int (*)(FILE*)> rows(std::fopen(path.c_str(), "re"), std::fclose);
    if (!rows && errno == ENOENT && path.ends_with('6')) return;  // The kernel has no IPv6.
    if (!rows) {
      throw sys::Error(
          sys::format("cannot list the TCP sockets in {}: {}", path, sys::describe_errno(errno)),
          "load the kernel's tcp_diag module, or mount /proc without subset=pid");
    }
    for (std::array<char, 512> row{}; std::fgets(row.data(), row.size(), rows.get()) != nullptr;) {
      const sys::Strings fields = sys::split(row.data(), ' ');
      if (fields.size() <= kInode || fields[0] == "sl") continue;
      const TcpSocket socket{end_in_proc(fields[kLocal]), end_in_proc(fields[kRemote]),
                             static_cast<uid_t>(std::stoul(fields[kUid])),
                             std::stoul(fields[kInode])};
      if (!visit(socket, std::stoul(fields[kState], nullptr, 16) == TCP_LISTEN)) break;
    }
  }
}

std::optional<TcpSocket> find_in_proc(const TcpEnd& local, const TcpEnd& remote) {
  std::optional<TcpSocket> found;
  for_each_in_proc("/proc/net", [&](const TcpSocket& socket, bool listens) {
    const bool takes_all = socket.local.is_wildcard() && socket.local.port == local.port &&
                           (local.address.is_v4() || !socket.local.address.is_v4());
    if ((remote.port == 0 ? listens : socket.remote == remote) &&
        (socket.local == local || (takes_all && !found)))
      found = socket;
    return true;
  });
  return found;
}

}  // namespace

bool TcpEnd::is_wildcard() const { return address == Address() || address == Address::v4(0); }

bool TcpEnd::serves_loopback() const {
  return is_wildcard() || address == Address::loopback4() || address == Address::loopback6();
}

std::vector<TcpSocket> tcp_listeners() {
  std::vector<TcpSocket> found;
  const sys::Fd diag = open_diag();
  if (dump_listeners(diag.get(), AF_INET, found) == 0 &&
      dump_listeners(diag.get(), AF_INET6, found) == 0)
    return found;
  found.clear();
  for_each_in_proc("/proc/net", [&](const TcpSocket& socket, bool listens) {
    if (listens) found.push_back(socket);
    return true;  // gVisor lists its sockets in any order.
  });
  return found;
}

std::vector<TcpSocket> tcp_listeners_by_diag(int diag) {
  std::vector<TcpSocket> found;
  errno = dump_listeners(diag, AF_INET, found);
  if (errno != 0) sys::throw_errno("list the open ports with sock_diag");
  dump_listeners(diag, AF_INET6, found);
  return found;
}

std::vector<TcpSocket> tcp_listeners_of(pid_t pid) try {
  std::vector<TcpSocket> found;
  for_each_in_proc(sys::format("/proc/{}/net", pid), [&](const TcpSocket& socket, bool listens) {
    if (listens) found.push_back(socket);
    return listens;  // Linux lists the listeners first, and the rest may be many.
  });
  return found;
} catch (const sys::Error&) {
  return {};
}

std::optional<TcpSocket> find_tcp_socket(const TcpEnd& local, const TcpEnd& remote) {
  // A kernel without tcp_diag answers as if there were no such socket.
  const auto found = find_by_diag(local, remote);
  return found ? found : find_in_proc(local, remote);
}

}  // namespace jail::net
