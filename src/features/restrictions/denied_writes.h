// Makes read-only what an agent's own sandbox would not let its commands write. The process that
// makes the plan runs it. The rules may be a project's, which are untrusted.
#pragma once

#include "features/restrictions/rules.h"

namespace jail::restrictions {

/// Makes the project read-only if a rule covers all of it. A denied name that does not exist yet
/// cannot be mounted on, so it is added to `out.filesystem.guard`.
void deny_writes(const AgentLayers& agent, const std::vector<Restriction>& restrictions,
                 plan::PartialPlan& plan, plan::Contribution& out);

/// Adds the paths that exist to `out.read_only`.
void complete_denied_writes(const plan::Plan& plan, plan::Additions& out);

/// Throws if a running session is granted a path that it must not write.
void check_write_grant(const plan::PartialPlan& plan);

}  // namespace jail::restrictions
