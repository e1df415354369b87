#pragma once

#include "host/hidden.h"
#include "host/host_paths.h"
#include "plan/plan.h"
#include "policy/policy.h"

namespace jail::home {

/// Copies home.seed and home.json into the private home `home`. A file is copied when it is
/// missing there or the host's has changed since; `stamps`, a folder out of the command's reach,
/// remembers that. It is -1 for an ephemeral home.
void seed_home(const policy::Home& rules, const plan::Plan& plan, int home, int stamps);

}  // namespace jail::home
