// Looks at the host for everything that a plan names. Paths in the project and in writable folders
// are untrusted: an earlier command may have left links there.
#pragma once

#include "plan/plan.h"

namespace jail::plan {

/// Changes nothing. Throws sys::Error for a path that cannot be granted.
Facts probe_host(const Plan& plan);

}  // namespace jail::plan
