#pragma once

#include "plan/plan.h"

namespace jail::briefing {

/// Tells an agent what its jail allows, in the file that it reads its user's instructions from.
/// That file is mounted over the private home, so nothing of the user's or the project's changes.
void add_briefing(plan::Plan& plan);

}  // namespace jail::briefing
