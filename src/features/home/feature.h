// Copies the user's settings into the private home, and reports work that the command left there
// by mistake.
#pragma once

#include "feature_table.h"

namespace jail::home {

extern const Feature kFeature;

}  // namespace jail::home
