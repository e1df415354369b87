// Tells an agent what its jail allows, in the file that it reads its user's instructions from.
#pragma once

#include "feature_table.h"

namespace jail::briefing {

extern const Feature kFeature;

}  // namespace jail::briefing
