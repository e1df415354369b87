// Makes credentials of the values in the project's masked files, such as .env, so that their
// placeholders work at the right hosts. The process that makes the plan runs it. No command can
// change such a file unless the user applies the change.
#pragma once

#include "features/credentials/settings.h"
#include "plan/plan.h"

namespace jail::credentials {

/// One credential for each value whose key a [[credential]] names, and for each token in an .npmrc,
/// whose key names its registry. An entry of `declared` that gets such a value becomes optional.
policy::List<Credential> find_masked_credentials(const plan::PartialPlan& plan,
                                                 policy::List<Credential>& declared);

/// Adds those to `broker`. One sets its variable only if it is required and has no other source, so
/// that an agent does not take an application's key for its own.
void add_masked_credentials(const policy::List<Credential>& masked, Broker& broker,
                            plan::Contribution& out);

}  // namespace jail::credentials
