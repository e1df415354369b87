#pragma once

#include "host/host_paths.h"

namespace jail::agent_settings {

/// Adds to the policy what the user's own settings for the command call for: the hosts of
/// network.base_urls, the variables of env.pass_named, and the credentials' gateways.
void follow_settings(policy::Policy& policy, const host::HostPaths& paths,
                     const sys::Strings& argv);

}  // namespace jail::agent_settings
