// The feature for system packages on a private layer, and for a prepared system in place of your
// machine's. The supervisor reads this row, which takes no input itself.
#pragma once

#include "feature_table.h"

namespace jail::system_layer {

extern const Feature kFeature;

}  // namespace jail::system_layer
