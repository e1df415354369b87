// The netlink requests that join the engine's network to the jail's, and find a Unix socket. The
// relay and the supervisor make them. Only the kernel answers.
#pragma once

#include <sys/types.h>

#include "net/socket.h"

namespace jail::containers {

/// Makes a veth pair between this process's network and that of `engine_init`, and routes all of
/// the engine's traffic through it. The jail's network has no way on, so only what the command can
/// reach answers.
void link_networks(pid_t engine_init, const net::SocketSource& engine);

/// Whether a Unix socket is bound to `file`, in the network where the NETLINK_SOCK_DIAG `socket`
/// was made. False if the kernel cannot tell.
bool has_unix_socket(int socket, int file);

}  // namespace jail::containers
