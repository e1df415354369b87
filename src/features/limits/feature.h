// Limits the time, memory, processes and CPUs of a run.
#pragma once

#include "feature_table.h"

namespace jail::limits {

extern const Feature kFeature;

}  // namespace jail::limits
