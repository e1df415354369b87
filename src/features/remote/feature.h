// The feature that runs a jail on another machine, with --on. Its row is read by the supervisor and
// the subcommands, and it takes no input itself.
#pragma once

#include "feature_table.h"

namespace jail::remote {

extern const Feature kFeature;

}  // namespace jail::remote
