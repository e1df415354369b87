// The subcommands `jail profiles`, which lists, checks and imports profiles, and `jail trust`,
// which accepts a project's .jail.toml. They take no part in a run, and the files that they read
// may be untrusted.
#pragma once

#include "feature_table.h"

namespace jail::profiles {

extern const Feature kFeature;

}  // namespace jail::profiles
