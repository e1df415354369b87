// Carries the user's package manager configuration into the jail, without its credentials. It runs
// in the process that makes the plan, and skips any configuration file that a command could have
// written.
#pragma once

#include <string>
#include <string_view>

#include "host/host_paths.h"
#include "plan/plan.h"
#include "policy/policy.h"

namespace jail::toolchains {

/// For each toolchains.config: allows the registries that the user's tool is configured for, and
/// gives the tool inside that configuration without its credentials.
void follow_registries(const plan::PartialPlan& plan, plan::Contribution& out);

/// `text` with the user, password and query taken out of each URL in it, and also `token_after`
/// with the path segment that follows it.
std::string without_credentials(std::string_view text, std::string_view token_after);

}  // namespace jail::toolchains
