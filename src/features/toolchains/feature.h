// Makes the user's compilers and runtimes visible in the jail, and allows the package registries
// that they are configured for. It runs in the process that makes the plan, and ignores every
// installation and configuration file that a command could have written.
#pragma once

#include "feature_table.h"

namespace jail::toolchains {

extern const Feature kFeature;

}  // namespace jail::toolchains
