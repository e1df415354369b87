// System packages on a private layer, and prepared systems in place of the host's.
#pragma once

#include "feature_table.h"

namespace jail::system_layer {

extern const Feature kFeature;

}  // namespace jail::system_layer
