// Lets an editor or an SDK drive the agent, without acting on the host for it.
#pragma once

#include "feature_table.h"

namespace jail::editors {

extern const Feature kFeature;

}  // namespace jail::editors
