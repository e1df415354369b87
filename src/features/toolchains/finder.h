// Finds the toolchains that the user's PATH leads to, in the process that makes the plan. PATH is
// trusted, but a folder or symlink that a command could have written grants nothing.
#pragma once

#include "host/host_paths.h"
#include "plan/plan.h"
#include "policy/policy.h"

namespace jail::toolchains {

/// Grants the toolchains, sets their variables and hides their credential files. Runs no program.
void find_toolchains(const plan::PartialPlan& plan, plan::Contribution& out);

}  // namespace jail::toolchains
