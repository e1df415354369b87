// The subcommands and control methods that list, drive and enter running sessions.
#pragma once

#include "feature_table.h"

namespace jail::sessions {

extern const Feature kFeature;

}  // namespace jail::sessions
