// Reads the kernel's table of TCP sockets: with sock_diag, or else from /proc/net/tcp, which is all
// that gVisor has and takes milliseconds on Linux. Any process may use it. The kernel is trusted,
// but a jailed command chooses its ports, and how many there are.
#pragma once

#include <sys/types.h>

#include <vector>

#include "net/address.h"

namespace jail::net {

struct TcpEnd {
  Address address;
  uint16_t port = 0;

  /// Whether the address is 0.0.0.0 or ::.
  bool is_wildcard() const;
  /// Whether a listener here gets connections to 127.0.0.1 or to ::1.
  bool serves_loopback() const;
  bool operator==(const TcpEnd&) const = default;
};

struct TcpSocket {
  TcpEnd local;
  TcpEnd remote;  ///< Its port is 0 for a listener.
  uid_t uid = 0;
  /// 0 if no process holds the socket: it has been closed, or has not been accepted yet. `uid` may
  /// then be 0 too, whoever made it.
  ino_t inode = 0;
};

/// The listeners in this process's network namespace. Throws sys::Error.
std::vector<TcpSocket> tcp_listeners();

/// Those in the namespace in which a NETLINK_SOCK_DIAG socket was made. Throws sys::Error.
std::vector<TcpSocket> tcp_listeners_by_diag(int diag);

/// Those in the namespace of the process `pid`. Empty if its table cannot be read.
std::vector<TcpSocket> tcp_listeners_of(pid_t pid);

/// The socket at `local` that is connected to `remote` over loopback. If `remote` has no port, the
/// listener that would get such a connection. Throws sys::Error if the kernel has no table.
std::optional<TcpSocket> find_tcp_socket(const TcpEnd& local, const TcpEnd& remote);

}  // namespace jail::net
