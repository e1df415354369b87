#pragma once

#include <vector>

#include "host/host_paths.h"
#include "plan/facts.h"

namespace jail::toolchains {

/// Adds to the policy the hosts, variables and hidden files that the user's toolchains call for.
void follow_toolchains(policy::Policy& policy, const host::HostPaths& paths);

/// The user's toolchains and devices.
std::vector<host::Grant> toolchain_grants(const policy::Policy& policy);

/// What to tell the user at the start about grants that are wider than they look.
sys::Strings grant_warnings(const plan::Facts& facts);

}  // namespace jail::toolchains
