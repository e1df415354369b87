// Configures ssh in the jail for the servers that it may reach. The supervisor builds this from the
// user's own ssh files, which are trusted. It goes into the system's configuration in the jail, and
// not into the private home, which is shared with runs that may be allowed other servers.
#pragma once

#include "plan/plan.h"

namespace jail::ssh {

plan::Contribution configure_client(const plan::PartialPlan& plan);

}  // namespace jail::ssh
