// Takes over the rules of an agent's own sandbox, which cannot start in a jail. It runs in the
// process that makes the plan. A project's rules are untrusted, so they can only restrict.
#pragma once

#include "feature_table.h"

namespace jail::restrictions {

extern const Feature kFeature;

}  // namespace jail::restrictions
