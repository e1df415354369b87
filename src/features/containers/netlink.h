// The netlink requests that join the engine's network to the jail's, and list their sockets. The
// relay and the supervisor make them. Only the kernel answers.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <vector>

#include "net/address.h"
#include "net/socket.h"

namespace jail::containers {

/// Makes a veth pair between this process's network and that of `engine_init`, and routes all of
/// the engine's traffic through it. The jail's network has no way on, so only what the command can
/// reach answers.
void link_networks(pid_t engine_init, const net::SocketSource& engine);

struct TcpListener {
  net::Address address;
  uint16_t port;
  ino_t inode;
};

/// `socket` is a NETLINK_SOCK_DIAG socket of the network in question.
std::vector<TcpListener> tcp_listeners(int socket);

/// Whether a Unix socket of that network is bound to `file`. False if the kernel cannot tell.
bool has_unix_socket(int socket, int file);

}  // namespace jail::containers
