// Starts a run on another machine. It runs on your machine, on the user's
// own request. Nothing is sent until the other machine has said that it has the command.
#pragma once

#include "supervisor/elsewhere.h"

namespace jail::remote {

/// For supervisor::Elsewhere.
supervisor::Outcome run_elsewhere(plan::PartialPlan partial, const sandbox::Inheritance& inherited,
                                  supervisor::Detachment* detachment);

}  // namespace jail::remote
