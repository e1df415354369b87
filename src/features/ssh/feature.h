// Lends the command the user's ssh agent for listed hosts only, and configures ssh for the hosts
// that it may reach.
#pragma once

#include "feature_table.h"

namespace jail::ssh {

extern const Feature kFeature;

}  // namespace jail::ssh
