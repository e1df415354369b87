// Tells an agent what its jail allows, in the file from which it reads its user's instructions. It
// runs in the process that makes the plan. The paths and domains that it lists may come from the
// project, so they are quoted as untrusted.
#pragma once

#include "feature_table.h"

namespace jail::briefing {

extern const Feature kFeature;

}  // namespace jail::briefing
