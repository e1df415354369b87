// Shows the files that an agent's settings and command line name, such as hooks and imports. It
// runs in the process that makes the plan. A path that a command could have chosen is not granted.
#pragma once

#include "feature_table.h"

namespace jail::references {

extern const Feature kFeature;

}  // namespace jail::references
