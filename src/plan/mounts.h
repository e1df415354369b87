// Turns a plan's grants, hidden paths and private copies into the ordered list of mounts in its
// LaunchSpec. It runs in the process that makes the plan, and reads no disk: its input is the paths
// that probe_host() has already resolved and checked.
#pragma once

#include "plan/launch_spec.h"

namespace jail::plan {

std::string runtime_directory(uid_t uid);

/// Fills in the `mounts`, `pinned` and `private_parent` of `spec`. `files` are mounted over
/// whatever else is at their paths.
void plan_mounts(const Plan& plan, std::vector<Mount> files, LaunchSpec& spec);

}  // namespace jail::plan
