// Resolves and checks every path that a plan names. It runs in the process that makes the plan: the
// supervisor, `jail explain` or `jail why`. Paths in the project and in writable folders are
// untrusted: an earlier command may have left symlinks there.
#pragma once

#include "plan/plan.h"

namespace jail::plan {

/// Changes nothing. Throws sys::Error for a path that cannot be granted.
Facts probe_host(const Plan& plan);

}  // namespace jail::plan
