// Takes over the rules of an agent's own sandbox, which cannot start in a jail.
#pragma once

#include "feature_table.h"

namespace jail::restrictions {

extern const Feature kFeature;

}  // namespace jail::restrictions
