// Keeps servers running beside the command, in its jail or in one of their own. The supervisor
// starts them. Their definitions come from the policy and are trusted; the servers are not.
#pragma once

#include "feature_table.h"

namespace jail::services {

extern const Feature kFeature;

}  // namespace jail::services
