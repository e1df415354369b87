// Keeps keys and logins outside the jail: the command gets placeholders, which the proxy replaces
// in requests to the domains that each is for. The supervisor holds the secrets, and trusts neither
// the command nor the proxy process.
#pragma once

#include "feature_table.h"

namespace jail::credentials {

extern const Feature kFeature;

}  // namespace jail::credentials
