// Hides what an agent's own sandbox would not let its commands read. The process that makes the
// plan runs it. The rules may be a project's, and the folders may have been written by a command.
#pragma once

#include "features/restrictions/rules.h"

namespace jail::restrictions {

/// Adds entries to `out.filesystem.hide`.
void deny_reads(const AgentLayers& agent, const std::vector<Restriction>& restrictions,
                const plan::PartialPlan& plan, plan::Contribution& out);

/// Hides again what filesystem.unhide has lifted. Throws if the entries hide what the agent needs.
void complete_denied_reads(const plan::Plan& plan, plan::Additions& out);

}  // namespace jail::restrictions
