// Lets a feature carry a whole run out on another machine, in place of a jail on this one. The
// feature's key sets it in the policy's sections, so it is as trusted as the profiles.
#pragma once

#include "supervisor/run.h"

namespace jail::supervisor {

struct Elsewhere {
  /// Null for a run on this machine. It is called once the profiles are merged, before anything is
  /// changed.
  Outcome (*run)(plan::PartialPlan, const sandbox::Inheritance&, Detachment*) = nullptr;
};

}  // namespace jail::supervisor
