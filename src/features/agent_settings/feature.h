// Allows the network hosts, and passes the variables, that the user's own settings for the agent
// name, and keeps the secrets in those settings outside. It runs in the process that makes the
// plan. A settings file that a command could have written allows nothing.
#pragma once

#include "feature_table.h"

namespace jail::agent_settings {

extern const Feature kFeature;

}  // namespace jail::agent_settings
