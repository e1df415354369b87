// Lets a feature carry a whole run out on another machine, in place of a jail on this one. The
// feature's key sets it in the policy's sections, so it is as trusted as the profiles.
#pragma once

#include "supervisor/run.h"

namespace jail::supervisor {

struct Elsewhere {
  /// Null for a run on this machine. The plan's profiles are merged, and nothing has been changed.
  Outcome (*run)(plan::PartialPlan, const sandbox::Inheritance&, Detachment*) = nullptr;
};

}  // namespace jail::supervisor
