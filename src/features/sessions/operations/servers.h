// Finds the servers that the command has started in a running jail. Its supervisor runs this. The
// command chooses the ports.
#pragma once

#include <vector>

#include "supervisor/run_context.h"

namespace jail::sessions {

struct Server {
  uint16_t port = 0;
  uint16_t host_port = 0;  ///< Where it is published on the user's machine, or 0.
};

/// In the order of their ports. None in a jail without a network of its own, whose servers are on
/// the loopback of the user's machine already.
std::vector<Server> servers_of(const supervisor::RunContext& context);

/// The word for `jail publish` that opens `port`. Only root can listen on a port below 1024, so
/// such a one gets another number on the user's machine.
std::string publishing(uint16_t port);

}  // namespace jail::sessions
