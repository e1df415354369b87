// Opens a login page in the user's browser for the command, and forwards its callback. It runs in
// the supervisor. The URL comes from the command and is not trusted.
#pragma once

#include "feature_table.h"

namespace jail::login {

extern const Feature kFeature;

}  // namespace jail::login
