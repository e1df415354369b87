#pragma once

#include "host/host_paths.h"
#include "policy/policy.h"

namespace jail::toolchains {

/// Follows PATH to the user's toolchains. Fills toolchains.found, and adds their variables and
/// their credential files to the policy. Runs no program.
void find_toolchains(policy::Policy& policy, const host::HostPaths& paths);

}  // namespace jail::toolchains
