// Lets `npm install -g` and its like install into the private home, and puts those programs on the
// command's PATH. It runs in the process that makes the plan, and never looks into the private
// home, whose content is not trusted.
#pragma once

#include "plan/plan.h"

namespace jail::toolchains {

/// In the plan's findings: set if a blocking hook runs Python outside a virtual environment.
struct PythonHook {
  std::optional<policy::Origin> origin;
};

/// Every folder of the private home comes last on PATH. So what a command installs never takes the
/// place of one of the user's programs: the agent, its interpreter, or what a hook runs.
plan::Additions place_global_tools(const plan::Plan& plan);

}  // namespace jail::toolchains
