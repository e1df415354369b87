#include "features/containers/netlink.h"

#include <linux/magic.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <linux/veth.h>
#include <net/if.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include "features/containers/protocol.h"
#include "net/loopback.h"
#include "net/netlink.h"
#include "sys/files.h"

namespace jail::containers {
namespace {

using net::netlink::attribute;
using net::netlink::bytes_of;
using net::netlink::struct_in;

constexpr int kLinkIndex = 1000;  // Of each end, in its own network.
constexpr uint16_t kCreate = NLM_F_CREATE | NLM_F_ACK;

std::string address_attribute(uint16_t type, const char* address) {
  return attribute(type, net::Address::parse(address).value_or(net::Address()).bytes());
}

void change_network(const sys::Fd& socket, uint16_t type, const std::string& body) {
  errno = net::netlink::request(socket.get(), type, kCreate, body);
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
  net::netlink::request(ours.get(), RTM_DELLINK, NLM_F_ACK, link);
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
    if (struct_in<rtattr>(payload).rta_type != UNIX_DIAG_VFS) return;
    const auto bound = struct_in<unix_diag_vfs>(payload.substr(sizeof(rtattr)));
    found |= bound.udiag_vfs_ino == static_cast<uint32_t>(info.st_ino) &&
             (is_any_device || bound.udiag_vfs_dev == device);
  };
  const unix_diag_req request{
      .sdiag_family = AF_UNIX, .udiag_states = ~0U, .udiag_show = UDIAG_SHOW_VFS};
  net::netlink::request(socket, SOCK_DIAG_BY_FAMILY, NLM_F_DUMP, bytes_of(request), compare);
  return found;
}

}  // namespace jail::containers
