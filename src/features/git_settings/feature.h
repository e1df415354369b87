// Gives git in the jail the user's identity, aliases and preferences, without credentials.
#pragma once

#include "feature_table.h"

namespace jail::git_settings {

extern const Feature kFeature;

}  // namespace jail::git_settings
