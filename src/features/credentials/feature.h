// Keeps keys and logins outside the jail: the command gets placeholders, which the proxy
// replaces in requests to the hosts that each is for.
#pragma once

#include "feature_table.h"

namespace jail::credentials {

extern const Feature kFeature;

}  // namespace jail::credentials
