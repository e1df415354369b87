// Chooses whether a run has a write monitor. The process that makes the plan asks, and the plan is
// trusted.
#pragma once

#include "plan/plan.h"

namespace jail::changes {

bool is_monitored(const plan::PartialPlan& plan);

}  // namespace jail::changes
