// IP addresses, and the guard that tells public ones from the rest. The supervisor and the proxy
// process use it. Text and bytes may come from anywhere.
#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "policy/host.h"

namespace jail::net {

/// An IP address. IPv4 is kept in its IPv4-mapped form, so that each address has one value.
class Address {
 public:
  static std::optional<Address> parse(std::string_view text);
  static std::optional<Address> from(const sockaddr* address);
  /// From 4 or 16 bytes in network order.
  static Address from_bytes(std::string_view bytes);
  static Address v4(uint32_t host_order);
  static Address loopback4() { return v4(INADDR_LOOPBACK); }
  static Address loopback6();

  bool is_v4() const;
  int family() const { return is_v4() ? AF_INET : AF_INET6; }
  /// 4 or 16 bytes in network order.
  std::string_view bytes() const;
  std::string str() const;
  policy::Host host() const;
  /// Whether this lies in the network that has the first `bits` bits of `base`.
  bool within(const Address& base, unsigned bits) const;
  bool operator==(const Address&) const = default;

 private:
  std::array<char, 16> bytes_{};
};

/// An address and port as bind(2) and connect(2) take them.
class SocketAddress {
 public:
  SocketAddress(const Address& address, uint16_t port);

  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage_); }
  socklen_t size() const { return size_; }

 private:
  sockaddr_in6 storage_{};
  socklen_t size_ = sizeof(sockaddr_in6);
};

/// The check on resolved addresses. Says why `address` is not a public one, such as "a loopback
/// address"; empty if it is public. `own` are this machine's own addresses.
std::string_view why_not_public(const Address& address, std::span<const Address> own = {});

}  // namespace jail::net
