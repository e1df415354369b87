// Writes the hash-chained log of what a run did, and shows it with `jail log`.
#pragma once

#include "feature_table.h"

namespace jail::audit {

extern const Feature kFeature;

}  // namespace jail::audit
