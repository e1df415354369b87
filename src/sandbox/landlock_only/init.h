// Init for `--isolation landlock`, where there is no pid namespace and so it is not pid 1. It is
// the reaper's child. It takes orders only from the supervisor, and trusts them.
#pragma once

#include "sandbox/init.h"

namespace jail::sandbox {

/// Confines this process, runs the command, and reaps children until the command has ended.
[[noreturn]] void run_landlock_only_init(const plan::LaunchSpec& spec, const Inheritance& inherited,
                                         const InitChannel& control,
                                         const SocketChannel::Peer& sockets);

}  // namespace jail::sandbox
