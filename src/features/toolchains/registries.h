// Carries the user's package manager configuration into the jail, with placeholders for its logins.
// It runs in the process that makes the plan, and skips any configuration file that a command could
// have written.
#pragma once

#include "plan/plan.h"

namespace jail::toolchains {

/// For each toolchains.config: allows the registries that the user's tool is configured for, and
/// gives the tool inside that configuration. Its findings are the RegistryLogins.
void follow_registries(const plan::PartialPlan& plan, plan::Contribution& out);

}  // namespace jail::toolchains
