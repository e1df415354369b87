// Copies the user's settings into the private home, and reports files that the command left there
// by mistake. It runs in the supervisor. The private home is untrusted: commands write it.
#pragma once

#include "feature_table.h"

namespace jail::home {

extern const Feature kFeature;

}  // namespace jail::home
