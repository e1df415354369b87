// Finds the IDE that has the project open, by the lock file that it leaves for the agent. It runs
// in the process that makes the plan, and believes no file that a run could have written.
#pragma once

#include "plan/plan.h"

namespace jail::editors {

struct Ide {
  uint16_t port = 0;  ///< On loopback, outside and inside. 0 if the run has no IDE.
  std::string token;
};

/// Stores the Ide among the findings, and gives the command a lock file without its token.
plan::Contribution find_ide(const plan::PartialPlan& plan);

}  // namespace jail::editors
