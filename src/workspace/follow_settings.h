#pragma once

#include "workspace/places.h"

namespace jail::workspace {

/// Adds to the policy what the user's own settings for the command call for: the hosts of
/// network.base_urls, the variables of env.pass_named, and the credentials' gateways.
void follow_settings(policy::Policy& policy, const Places& places, const sys::Strings& argv);

}  // namespace jail::workspace
