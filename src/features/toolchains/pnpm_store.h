// Gives pnpm's private store the path that the user's store has outside. pnpm notes that path in
// node_modules, and refuses to work there with another. It runs in the process that makes the plan,
// on the user's own settings. The user's store itself is never shown.
#pragma once

#include <string>

#include "plan/plan.h"

namespace jail::toolchains {

bool has_pnpm_lock(const host::HostPaths& paths);

/// Returns the value for pnpm's store-dir, and adds what makes that path writable in the jail.
std::string place_pnpm_store(const plan::PartialPlan& plan, const policy::Origin& origin,
                             plan::Contribution& out);

}  // namespace jail::toolchains
