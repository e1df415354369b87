// Opens a login page in the user's browser for the command, and forwards its callback.
#pragma once

#include "feature_table.h"

namespace jail::login {

extern const Feature kFeature;

}  // namespace jail::login
