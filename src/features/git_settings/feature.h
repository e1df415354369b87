// Gives git in the jail the user's identity, aliases and preferences, without credentials. It runs
// in the process that makes the plan. It trusts the user's global git configuration, but follows no
// symlink that a command could have planted to a file named there.
#pragma once

#include "feature_table.h"

namespace jail::git_settings {

extern const Feature kFeature;

}  // namespace jail::git_settings
