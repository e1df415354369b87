// Configures ssh in the jail for the hosts that it may reach, from the user's own ssh files. It
// goes into the system's configuration inside, and not into the private home, which is shared with
// other runs that may be allowed other hosts.
#pragma once

#include "plan/plan.h"

namespace jail::ssh {

plan::Contribution configure_client(const plan::PartialPlan& plan);

}  // namespace jail::ssh
