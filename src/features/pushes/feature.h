// Holds pushes to the rules in [[git.push]], and closes the other ways to change a ref on those
// servers. The supervisor only hands the rules to the proxy, which reads what the command sends.
#pragma once

#include "feature_table.h"

namespace jail::pushes {

extern const Feature kFeature;

}  // namespace jail::pushes
