// Decides for each of the user's MCP servers whether it runs in the command's jail or in one of its
// own, and what it needs there. The process that makes the plan runs it. An entry in a file that a
// jailed command could have written gets nothing.
#pragma once

#include "plan/plan.h"

namespace jail::mcp_servers {

/// The contribution's findings are Servers, and the agent_settings::Rewrites that put a stand-in in
/// the place of each.
plan::Contribution plan_servers(const plan::PartialPlan& plan);

}  // namespace jail::mcp_servers
