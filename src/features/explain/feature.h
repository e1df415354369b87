// `jail explain`, `jail why` and `jail learn`: what a run gets, by which rule, and what it lacked.
#pragma once

#include "feature_table.h"

namespace jail::explain {

extern const Feature kFeature;

}  // namespace jail::explain
