// The jail's pid 1 at full isolation, from the clone on. It takes orders only from the supervisor.
#pragma once

#include <sys/socket.h>
#include <array>

#include "sandbox/init.h"

namespace jail::sandbox {

/// What every run needs. Init sends these unasked, so that the supervisor can set the network up
/// while the root is being built.
constexpr std::array<SocketKind, 4> kFirstSockets = {{
    {AF_NETLINK, SOCK_RAW, 0},
    {AF_INET, SOCK_DGRAM, 0},
    {AF_INET, SOCK_STREAM, 0},
    {AF_INET, SOCK_STREAM, 0},
}};

/// Builds the jail, confines itself, runs the command and reaps.
[[noreturn]] void run_init(const Inheritance& inherited, const InitChannel& control,
                           const SocketChannel::Peer& sockets);

}  // namespace jail::sandbox
