// Makes credentials of the secrets that stand in the user's settings themselves, such as a
// gateway's header. The supervisor runs it while it makes the plan. It reads the settings through
// host::read_setting(), so a file that a command could have written gives none.
#pragma once

#include "features/credentials/settings.h"
#include "plan/plan.h"

namespace jail::credentials {

/// Adds a credential to `broker` for each secret that an entry with `found_in` finds and knows a
/// host for, and for the password in each base URL. Tells `out` their placeholders.
void add_found_secrets(const plan::PartialPlan& plan, Broker& broker, plan::Contribution& out);

}  // namespace jail::credentials
