// Lists the TCP servers of a network namespace, from the kernel's tables in /proc. The supervisor
// and subcommands use it. A jailed command chooses the ports, and how many there are.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <set>

namespace jail::net {

/// The ports on which a connection to 127.0.0.1 or ::1 finds a server, in the network namespace of
/// the process `pid`. Connecting would tell too, but some servers take only one connection.
std::set<uint16_t> listening_ports(pid_t pid);

}  // namespace jail::net
