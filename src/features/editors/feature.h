// The feature that lets an editor or an SDK drive the agent, and keeps the editor from acting on
// your machine for it. The supervisor reads this row, which takes no input itself.
#pragma once

#include "feature_table.h"

namespace jail::editors {

extern const Feature kFeature;

}  // namespace jail::editors
