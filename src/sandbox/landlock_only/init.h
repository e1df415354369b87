// The process that plays init where there is no pid namespace. It is the reaper's child, and takes
// orders only from the supervisor.
#pragma once

#include "sandbox/init.h"

namespace jail::sandbox {

/// Confines itself, runs the command and reaps.
[[noreturn]] void run_landlock_only_init(const plan::LaunchSpec& spec, const Inheritance& inherited,
                                         const InitChannel& control,
                                         const SocketChannel::Peer& sockets);

}  // namespace jail::sandbox
