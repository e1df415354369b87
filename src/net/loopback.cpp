#include "net/loopback.h"

#include <linux/rtnetlink.h>
#include <net/if.h>

namespace jail::net {
namespace {

constexpr int kLoopbackIndex = 1;  // The same in every network namespace.

template <class T>
std::string netlink_bytes(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

}  // namespace

void Loopback::bring_up() {
  const ifinfomsg link{.ifi_index = kLoopbackIndex, .ifi_flags = IFF_UP, .ifi_change = IFF_UP};
  request(RTM_NEWLINK, 0, netlink_bytes(link), "bring up");
}

void Loopback::add(const Address& address, unsigned prefix_bits) {
  const ifaddrmsg header{.ifa_family = static_cast<uint8_t>(address.family()),
                         .ifa_prefixlen = static_cast<uint8_t>(prefix_bits),
                         .ifa_flags = IFA_F_NODAD,
                         .ifa_index = kLoopbackIndex};
  const rtattr local{.rta_len = static_cast<uint16_t>(RTA_LENGTH(address.bytes().size())),
                     .rta_type = IFA_LOCAL};
  request(RTM_NEWADDR, NLM_F_CREATE | NLM_F_REPLACE,
          netlink_bytes(header) + netlink_bytes(local) + std::string(address.bytes()),
          "add an address to");
}

void Loopback::request(uint16_t type, uint16_t flags, const std::string& body,
                       std::string_view action) {
  if (!netlink_) return;
  constexpr std::string_view kObject = "the jail's loopback interface";
  const nlmsghdr header{.nlmsg_len = static_cast<uint32_t>(NLMSG_LENGTH(body.size())),
                        .nlmsg_type = type,
                        .nlmsg_flags = static_cast<uint16_t>(flags | NLM_F_REQUEST | NLM_F_ACK)};
  const std::string message = netlink_bytes(header) + body;
  sys::check(send(netlink_.get(), message.data(), message.size(), 0), action, kObject);

  // The kernel has answered by the time send returns.
  struct {
    nlmsghdr header;
    nlmsgerr result;
  } reply{};
  sys::check(recv(netlink_.get(), &reply, sizeof reply, MSG_DONTWAIT), action, kObject);
  errno = reply.header.nlmsg_type == NLMSG_ERROR ? -reply.result.error : EPROTO;
  if (errno != 0) sys::throw_errno(action, kObject);
}

}  // namespace jail::net
