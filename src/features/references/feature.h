// Shows the files that an agent's settings and command line name, such as hooks and imports.
#pragma once

#include "feature_table.h"

namespace jail::references {

extern const Feature kFeature;

}  // namespace jail::references
