#include "features/containers/netlink.h"

#include <linux/inet_diag.h>
#include <linux/magic.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <linux/veth.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include <array>
#include <cstring>
#include <functional>

#include "features/containers/protocol.h"
#include "net/loopback.h"
#include "sys/files.h"

namespace jail::containers {
namespace {

constexpr int kLinkIndex = 1000;  // Of each end, in its own network.
constexpr uint16_t kCreate = NLM_F_CREATE | NLM_F_ACK;

template <class T>
std::string bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <class T>
T take_from(std::string_view bytes) {
  T value{};
  std::memcpy(&value, bytes.data(), std::min(sizeof value, bytes.size()));
  return value;
}

std::string attribute(uint16_t type, std::string_view value) {
  const rtattr header{static_cast<uint16_t>(RTA_LENGTH(value.size())), type};
  std::string text = bytes_of(header) + std::string(value);
  text.resize(RTA_ALIGN(text.size()));
  return text;
}

std::string address_attribute(uint16_t type, const char* address) {
  return attribute(type, net::Address::parse(address).value_or(net::Address()).bytes());
}

/// Passes each message of the answer to `each`. Returns the errno, or 0.
int ask_kernel(int socket, uint16_t type, uint16_t flags, const std::string& body,
               const std::function<void(std::string_view)>& each = {}) {
  const nlmsghdr request{.nlmsg_len = static_cast<uint32_t>(NLMSG_LENGTH(body.size())),
                         .nlmsg_type = type,
                         .nlmsg_flags = static_cast<uint16_t>(flags | NLM_F_REQUEST)};
  const std::string message = bytes_of(request) + body;
  if (::send(socket, message.data(), message.size(), 0) < 0) return errno;
  for (std::array<char, 8192> buffer{};;) {
    const ssize_t size = ::recv(socket, buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (size <= 0) return size < 0 ? errno : EPROTO;
    for (std::string_view rest(buffer.data(), size); !rest.empty();) {
      const auto header = take_from<nlmsghdr>(rest);
      if (header.nlmsg_len < sizeof header || header.nlmsg_len > rest.size()) return EPROTO;
      const std::string_view payload = rest.substr(sizeof header, header.nlmsg_len - sizeof header);
      if (header.nlmsg_type == NLMSG_ERROR || header.nlmsg_type == NLMSG_DONE)
        return -take_from<int>(payload);
      if (each) each(payload);
      rest.remove_prefix(std::min<size_t>(NLMSG_ALIGN(header.nlmsg_len), rest.size()));
    }
  }
}

void change_network(const sys::Fd& socket, uint16_t type, const std::string& body) {
  errno = ask_kernel(socket.get(), type, kCreate, body);
  if (errno != 0) sys::throw_errno("link the engine's network to the jail's with a veth pair");
}

void raise_link(const sys::Fd& socket, const char* address) {
  const ifinfomsg up{.ifi_index = kLinkIndex, .ifi_flags = IFF_UP, .ifi_change = IFF_UP};
  const ifaddrmsg subnet{.ifa_family = AF_INET, .ifa_prefixlen = 30, .ifa_index = kLinkIndex};
  change_network(socket, RTM_NEWADDR, bytes_of(subnet) + address_attribute(IFA_LOCAL, address));
  change_network(socket, RTM_NEWLINK, bytes_of(up));
}

}  // namespace

void link_networks(pid_t engine_init, const net::SocketSource& engine) {
  const sys::Fd ours = net::host_socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);
  const sys::Fd theirs = engine(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);
  const std::string link = bytes_of(ifinfomsg{.ifi_index = kLinkIndex});
  // The kernel takes a while to remove an earlier engine's.
  ask_kernel(ours.get(), RTM_DELLINK, NLM_F_ACK, link);
  const std::string peer =
      link + attribute(IFLA_IFNAME, "jail0") + attribute(IFLA_NET_NS_PID, bytes_of(engine_init));
  const std::string kind = attribute(IFLA_INFO_KIND, "veth") +
                           attribute(IFLA_INFO_DATA, attribute(VETH_INFO_PEER, peer));
  change_network(ours, RTM_NEWLINK,
                 link + attribute(IFLA_IFNAME, "docker0") + attribute(IFLA_LINKINFO, kind));
  raise_link(ours, kJailAddress);
  raise_link(theirs, kEngineAddress);
  const rtmsg route{.rtm_family = AF_INET,
                    .rtm_table = RT_TABLE_MAIN,
                    .rtm_protocol = RTPROT_BOOT,
                    .rtm_type = RTN_UNICAST};
  change_network(theirs, RTM_NEWROUTE,
                 bytes_of(route) + address_attribute(RTA_GATEWAY, kJailAddress));
  net::Loopback(engine(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE)).bring_up();
}

std::vector<TcpListener> tcp_listeners(int socket) {
  std::vector<TcpListener> found;
  const auto add = [&](std::string_view payload) {
    const auto entry = take_from<inet_diag_msg>(payload);
    const std::string address =
        bytes_of(entry.id.idiag_src).substr(0, entry.idiag_family == AF_INET ? 4 : 16);
    found.push_back(
        {net::Address::from_bytes(address), ntohs(entry.id.idiag_sport), entry.idiag_inode});
  };
  for (const int family : {AF_INET, AF_INET6}) {
    const inet_diag_req_v2 request{.sdiag_family = static_cast<uint8_t>(family),
                                   .sdiag_protocol = IPPROTO_TCP,
                                   .idiag_states = 1U << TCP_LISTEN};
    errno = ask_kernel(socket, SOCK_DIAG_BY_FAMILY, NLM_F_DUMP, bytes_of(request), add);
    if (errno != 0 && family == AF_INET) sys::throw_errno("list the open ports with sock_diag");
  }
  return found;
}

bool has_unix_socket(int socket, int file) {
  constexpr int kMinorBits = 20;  // The answer has the kernel's own form of a device number.
  const struct stat info = sys::stat_of(file);
  const uint32_t device = major(info.st_dev) << kMinorBits | minor(info.st_dev);
  struct statfs filesystem {};
  ::fstatfs(file, &filesystem);
  // On these, stat(2) gives another device than the superblock's.
  const bool is_any_device =
      filesystem.f_type == BTRFS_SUPER_MAGIC || filesystem.f_type == OVERLAYFS_SUPER_MAGIC;
  bool found = false;
  const auto compare = [&](std::string_view payload) {
    payload.remove_prefix(std::min(sizeof(unix_diag_msg), payload.size()));
    if (take_from<rtattr>(payload).rta_type != UNIX_DIAG_VFS) return;
    const auto bound = take_from<unix_diag_vfs>(payload.substr(sizeof(rtattr)));
    found |= bound.udiag_vfs_ino == static_cast<uint32_t>(info.st_ino) &&
             (is_any_device || bound.udiag_vfs_dev == device);
  };
  const unix_diag_req request{
      .sdiag_family = AF_UNIX, .udiag_states = ~0U, .udiag_show = UDIAG_SHOW_VFS};
  ask_kernel(socket, SOCK_DIAG_BY_FAMILY, NLM_F_DUMP, bytes_of(request), compare);
  return found;
}

}  // namespace jail::containers
