// Connects one of the command's TCP sockets to the supervisor, under `--isolation landlock`. It
// runs in the supervisor. Any local process can connect to its listener, so no peer is trusted.
#pragma once

#include "sandbox/landlock_only/socket_address.h"
#include "sys/fd.h"

namespace jail::sandbox {

/// connect(2) that never waits, whatever the socket's flags. Returns the errno, or 0.
int connect_at_once(int socket, const RawAddress& address);

/// Connects TCP sockets to this process, as socketpair(2) would. It has to listen on the host's
/// loopback for that, where it drops every connection that it did not make itself.
class TcpPair {
 public:
  TcpPair();

  /// Connects `socket`, and returns this process's end of the connection.
  sys::Fd join(int socket, int family);

 private:
  /// Accepts and closes pending connections until the one from `wanted`, which it returns.
  sys::Fd accept_from(const std::optional<TcpAddress>& wanted);

  sys::Fd listener_;
  TcpAddress address_;
};

}  // namespace jail::sandbox
