// Some agents read managed settings only if root owns the file, and in a user namespace it seems to
// be nobody's. This brings such settings in by another way, or stops the start. The process that
// makes the plan runs it. The files are an administrator's, and may hold secrets.
#pragma once

#include "features/restrictions/sources.h"

namespace jail::restrictions {

/// In the plan's findings: the settings that a file of home.json gets at every start, by its path.
/// They may hold secrets.
struct ManagedSettings {
  std::map<std::string, std::shared_ptr<const host::Json>> files;
};

/// True for a file that the agent would not read in the jail.
bool is_passed_over(const Layer& layer, const plan::PartialPlan& plan);

void carry_root_owned(const AgentLayers& agent, const plan::Plan& plan, plan::Additions& out);

}  // namespace jail::restrictions
