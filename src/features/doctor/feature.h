// `jail doctor`: checks that this machine can run a jail, by trying each kernel feature and then a
// whole run in child processes. It reads the same configuration as a run in the current directory
// would, including the project's untrusted files.
#pragma once

#include "feature_table.h"

namespace jail::doctor {

extern const Feature kFeature;

}  // namespace jail::doctor
