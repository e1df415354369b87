#include "net/loopback.h"

#include <linux/rtnetlink.h>
#include <net/if.h>

#include "net/netlink.h"

namespace jail::net {

void Loopback::bring_up() {
  const ifinfomsg link{
      .ifi_index = netlink::kLoopbackIndex, .ifi_flags = IFF_UP, .ifi_change = IFF_UP};
  request(RTM_NEWLINK, 0, netlink::bytes_of(link), "bring up");
}

void Loopback::add(const Address& address, unsigned prefix_bits) {
  const ifaddrmsg header{.ifa_family = static_cast<uint8_t>(address.family()),
                         .ifa_prefixlen = static_cast<uint8_t>(prefix_bits),
                         .ifa_flags = IFA_F_NODAD,
                         .ifa_index = netlink::kLoopbackIndex};
  request(RTM_NEWADDR, NLM_F_CREATE | NLM_F_REPLACE,
          netlink::bytes_of(header) + netlink::attribute(IFA_LOCAL, address.bytes()),
          "add an address to");
}

void Loopback::request(uint16_t type, uint16_t flags, const std::string& body,
                       std::string_view action) {
  if (!netlink_) return;
  errno = netlink::request(netlink_.get(), type, static_cast<uint16_t>(flags | NLM_F_ACK), body);
  if (errno != 0) sys::throw_errno(action, "the jail's loopback interface");
}

}  // namespace jail::net
