// Tells whose process is at the other end of a TCP connection on the loopback of the user's
// machine. The supervisor runs it. Any local user can connect to a port there, or listen on a free
// one.
#pragma once

#include <sys/types.h>

#include <optional>

namespace jail::net {

/// The uid of the peer of `socket`, if that is another person. Root, the accounts of services and
/// the user who has started jail through sudo are not. `is_server` says which end the peer is.
/// Throws sys::Error if the owner cannot be told: the peer is a client that has closed its socket,
/// or the kernel has neither sock_diag nor /proc/net/tcp.
std::optional<uid_t> other_user_at(int socket, bool is_server);

}  // namespace jail::net
