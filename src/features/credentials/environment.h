// Sets the command's variables so that its TLS clients trust the run's certificate authority. The
// supervisor runs it while it makes the plan, on the user's trusted environment.
#pragma once

#include "features/credentials/settings.h"
#include "host/host_paths.h"
#include "plan/plan.h"
#include "policy/policy.h"

namespace jail::credentials {

/// The variables that the command would get under the plan so far.
sys::Environment variables_inside(const plan::PartialPlan& plan, const Broker& broker);

/// Points TLS clients at the run's certificate authority, and records in `broker` the CA files that
/// the user's variables name. `inside` holds the command's variables.
void prepare_trust(Broker& broker, const host::HostPaths& paths, const sys::Environment& inside,
                   plan::Contribution& out);

}  // namespace jail::credentials
