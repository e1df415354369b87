// Allows downloads from hosts that anyone can store files on, by method and path, so that they are
// no way to upload. It runs in the process that makes the plan, on the merged policy.
#pragma once

#include "plan/plan.h"

namespace jail::toolchains {

/// For each toolchains.download. `out` has the registries, which count as allowed in full.
void allow_downloads(const plan::PartialPlan& plan, plan::Contribution& out);

}  // namespace jail::toolchains
