#pragma once

#include "host/host_paths.h"
#include "plan/plan.h"
#include "policy/policy.h"

namespace jail::toolchains {

/// Follows PATH to the user's toolchains. Grants them, sets their variables and
/// hides their credential files. Runs no program.
void find_toolchains(const plan::PartialPlan& plan, plan::Contribution& out);

}  // namespace jail::toolchains
