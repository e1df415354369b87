// Lends the command the user's ssh agent for listed servers only, and configures ssh for the
// servers that it may reach. The supervisor sets this up, and the proxy process parses the
// command's untrusted requests.
#pragma once

#include "feature_table.h"

namespace jail::ssh {

extern const Feature kFeature;

}  // namespace jail::ssh
