// Configures the jail's loopback interface over netlink, from the supervisor. It takes no input
// from the command.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "net/address.h"
#include "sys/fd.h"

namespace jail::net {

/// The loopback interface of the network namespace in which a NETLINK_ROUTE socket was made.
class Loopback {
 public:
  /// With an empty socket, nothing here has any effect.
  explicit Loopback(sys::Fd netlink) : netlink_(std::move(netlink)) {}

  void bring_up();
  /// On loopback, every IPv4 address under the prefix becomes local.
  void add(const Address& address, unsigned prefix_bits);

 private:
  void request(uint16_t type, uint16_t flags, const std::string& body, std::string_view action);

  sys::Fd netlink_;
};

}  // namespace jail::net
