// The back end for `--isolation gvisor`: the namespaces and mounts of full isolation, and inside
// them gVisor, a kernel that runs as a process and serves the command's system calls. The
// supervisor uses it; bridge.h and guest.h have the other processes.
#pragma once

#include "plan/backend.h"

namespace jail::sandbox::gvisor {

const plan::Backend& backend();

/// Makes a jail of this back end from an unbuilt one of the namespace back end.
std::unique_ptr<Jail> take_over(Jail& unbuilt, const Inheritance& inherited);

}  // namespace jail::sandbox::gvisor
