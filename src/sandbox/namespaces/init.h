// Init for `--isolation full`: the jail's pid 1, from clone(2) on. It takes orders only from the
// supervisor, and trusts them.
#pragma once

#include <sys/socket.h>
#include <array>

#include "sandbox/init.h"

namespace jail::sandbox {

/// The sockets that every run needs. Init sends them without a request, so that the supervisor can
/// set the network up while init builds the root.
constexpr std::array<SocketKind, 4> kFirstSockets = {{
    {AF_NETLINK, SOCK_RAW, 0},
    {AF_INET, SOCK_DGRAM, 0},
    {AF_INET, SOCK_STREAM, 0},
    {AF_INET, SOCK_STREAM, 0},
}};

/// Builds the jail, confines this process, runs the command, and reaps children until the command
/// has ended.
[[noreturn]] void run_init(const Inheritance& inherited, const InitChannel& control,
                           const SocketChannel::Peer& sockets);

}  // namespace jail::sandbox
