// Shows the user's compilers and runtimes in the jail, and allows the package registries that
// they are configured for.
#pragma once

#include "feature_table.h"

namespace jail::toolchains {

extern const Feature kFeature;

}  // namespace jail::toolchains
