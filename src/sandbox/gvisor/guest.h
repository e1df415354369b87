// The processes of jail's own that run on gVisor's kernel. The guest relay is the first one: it has
// the link, and forks the init that the other back ends have too. Both trust the bridge.
#pragma once

#include "sandbox/gvisor/frames.h"

namespace jail::sandbox::gvisor {

constexpr const char* kGuestSubcommand = "__gvisor";

/// The guest relay. Its standard input and output are the link.
int run_guest();

/// Starts init in user, pid and mount namespaces of gVisor's, where it has the user's ids and
/// cannot see the relay. `streams` are those of `launch.streams`.
pid_t fork_guest_init(const frame::Launch& launch, const InitChannel& control, sys::Fd terminal,
                      std::vector<sys::Fd> streams);

}  // namespace jail::sandbox::gvisor
