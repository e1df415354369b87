// The subcommands and control methods that list, drive and enter running sessions. The subcommands
// run outside any jail, and the supervisor runs the methods. Both act for the user, who is trusted.
#pragma once

#include "feature_table.h"

namespace jail::sessions {

extern const Feature kFeature;

}  // namespace jail::sessions
