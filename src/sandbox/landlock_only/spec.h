// Turns a LaunchSpec that is written in terms of mounts into one that needs none. It runs in the
// supervisor, which made that LaunchSpec and trusts it.
#pragma once

#include "plan/plan.h"

namespace jail::sandbox {

/// Rewrites `spec` so that every path in it is the host's own path. What remains are grants, hidden
/// paths within read-only grants, and the folders, files and links to create beneath
/// `spec.scratch`. Throws if a path cannot be hidden or protected, unless only a built-in default
/// asked for that.
void remove_mounts(const plan::Plan& plan, plan::LaunchSpec& spec);

}  // namespace jail::sandbox
