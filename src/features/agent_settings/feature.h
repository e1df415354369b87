// Allows the hosts, and passes the variables, that the user's own settings for the agent name.
#pragma once

#include "feature_table.h"

namespace jail::agent_settings {

extern const Feature kFeature;

}  // namespace jail::agent_settings
