// Seeds the private home with copies of the user's settings. It runs in the supervisor, before the
// command starts. The private home is untrusted, as an earlier command wrote it, so no symlink in
// it is followed.
#pragma once

#include "host/hidden.h"
#include "host/host_paths.h"
#include "plan/plan.h"
#include "policy/policy.h"

namespace jail::home {

/// Copies home.seed and home.json into the private home `home`. A file is copied when it is missing
/// there, or when the host's has changed since the last copy. `stamps` is the folder, out of the
/// command's reach, that records the last copy; it is -1 for an ephemeral home. `rules.json` is
/// the plan's, or empty.
void seed_home(const policy::Home& rules, const plan::Plan& plan, int home, int stamps);

}  // namespace jail::home
