// Makes credentials of the logins that features/toolchains has found in the user's package manager
// settings. The supervisor runs it while it makes the plan, and trusts those findings.
#pragma once

#include "features/credentials/settings.h"
#include "plan/plan.h"

namespace jail::credentials {

/// Also has the broker trust the registries' certificate authorities.
void add_registry_logins(const plan::PartialPlan& plan, Broker& broker, plan::Contribution& out);

}  // namespace jail::credentials
