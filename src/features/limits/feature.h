// Limits the time, memory, processes and CPUs of a run. The supervisor sets the limits from the
// policy, which is trusted, and the limit monitor enforces those that the kernel does not.
#pragma once

#include "feature_table.h"

namespace jail::limits {

extern const Feature kFeature;

}  // namespace jail::limits
