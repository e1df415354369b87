#pragma once

#include "features/credentials/settings.h"
#include "host/host_paths.h"
#include "plan/plan.h"
#include "policy/policy.h"

/// How the broker changes the command's variables.
namespace jail::credentials {

/// The variables that the command would get as things stand.
sys::Environment variables_inside(const plan::PartialPlan& plan, const Broker& broker);

/// Points clients at the run's authority, and notes in `broker` the authorities that the user has
/// named. `inside` holds the command's variables.
void prepare_trust(Broker& broker, const host::HostPaths& paths, const sys::Environment& inside,
                   plan::Contribution& out);

}  // namespace jail::credentials
