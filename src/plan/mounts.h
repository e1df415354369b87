#pragma once

#include "plan/launch_spec.h"

namespace jail::plan {

std::string runtime_directory(uid_t uid);

/// Fills in the plan's mounts, pins and private parent. `files` go over whatever else is there.
void plan_mounts(const Plan& plan, std::vector<Mount> files, LaunchSpec& spec);

}  // namespace jail::plan
