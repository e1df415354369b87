#pragma once

#include "plan/launch_spec.h"

namespace jail::supervisor {

/// A mount in the private home needs a file or a folder to lie on, which stays after the run. This
/// removes those that earlier runs made and `plan` has no use for, and notes the ones that it will
/// make. `lease` is the folder above the home, on which each run holds a shared lock.
void update_mount_points(const plan::LaunchSpec& spec, int home, int lease);

}  // namespace jail::supervisor
