#pragma once

#include "host/host_paths.h"
#include "policy/policy.h"

/// How the broker changes the command's variables.
namespace jail::credentials {

/// Leaves no earlier value in the policy, as that may be a secret.
void set_variable(policy::Policy& policy, const std::string& name, std::string value,
                  const policy::Origin& origin);

/// The variables that the command would get as things stand.
sys::Environment variables_inside(const policy::Policy& policy, const host::HostPaths& paths);

/// Points clients at the run's authority, and notes the authorities that the user has named.
void prepare_trust(policy::Policy& policy, const host::HostPaths& paths);

}  // namespace jail::credentials
