// Turns the domain lists of an agent's own sandbox into filters on what the jail may reach. The
// process that makes the plan runs it. The lists may be a project's, and open nothing.
#pragma once

#include "features/restrictions/rules.h"

namespace jail::restrictions {

/// Adds to `out.network.filters`.
void filter_domains(const AgentLayers& agent, const std::vector<Restriction>& restrictions,
                    const plan::PartialPlan& plan, plan::Contribution& out);

/// Names the hosts that the run is granted and that a filter refuses.
void name_filtered_hosts(const plan::Plan& plan, plan::Additions& out);

}  // namespace jail::restrictions
