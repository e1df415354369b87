// Socket addresses, for the socket emulation of `--isolation landlock`. It runs in the supervisor.
// A RawAddress may have been copied from the command's memory, so its content is not trusted.
#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <optional>
#include <string>

namespace jail::sandbox {

/// IPv4 is kept in its IPv4-mapped form.
struct TcpAddress {
  std::array<char, 16> bytes{};
  uint16_t port = 0;

  static TcpAddress loopback(bool v4, uint16_t port);
  bool is_v4() const;
  bool is_any() const;
  bool is_loopback() const;
  bool operator==(const TcpAddress&) const = default;
};

/// An address as socket calls take it.
struct RawAddress {
  sockaddr_storage storage{};
  socklen_t size = 0;

  /// For a socket of `family`, which has to be AF_INET6 for an IPv6 address.
  static RawAddress of(const TcpAddress& address, int family);
  /// An address that leads to the Unix socket file that `fd` is open on.
  static RawAddress of_file(int fd);
  /// Where `socket` is bound.
  static RawAddress of_socket(int socket);

  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage); }
  int family() const { return storage.ss_family; }
  /// Empty unless it is a whole IPv4 or IPv6 address.
  std::optional<TcpAddress> tcp() const;
  /// A Unix socket's path, or its abstract name with the leading NUL. Otherwise "".
  std::string name() const;
};

}  // namespace jail::sandbox
