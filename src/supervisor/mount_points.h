// Removes stale mount points from a persistent private home. The supervisor runs it before the jail
// is built. Its list is kept out of the command's reach; the home's content is not trusted.
#pragma once

#include "plan/launch_spec.h"

namespace jail::supervisor {

/// A mount in the private home needs a file or folder as its mount point, which stays after the
/// run. This removes those that earlier runs made and `spec` does not need, and records the ones
/// that this run will make. `lease` is the folder above the home, on which each run holds a shared
/// lock.
void update_mount_points(const plan::LaunchSpec& spec, int home, int lease);

}  // namespace jail::supervisor
