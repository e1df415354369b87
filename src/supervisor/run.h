// One run, from the user's request to its outcome. The process that calls this is the supervisor.
// The request is trusted.
#pragma once

#include <functional>
#include <memory>

#include "supervisor/run_context.h"
#include "supervisor/session/detachment.h"

namespace jail::supervisor {

/// Optional inputs of run().
struct RunOptions {
  Detachment* detachment = nullptr;  ///< Set if the run goes on in the background.
  /// Called once the profiles are merged and before anything is changed. It may throw, and it may
  /// add restrictions that the features have to see.
  std::function<void(plan::PartialPlan&)> check;
  /// What the caller adds to the run, like one more feature.
  plan::Contribution contribution;
  std::function<std::unique_ptr<RunningFeature>(const RunContext&)> start;
};

/// Makes the plan, builds the jail, runs the command in it and reports. Throws sys::Error if the
/// jail cannot start. The process must have one thread, and must not have made a plan before,
/// because init begins as a copy of it. Any other process can use start_detached().
Outcome run(plan::Request request, const sandbox::Inheritance& inherited,
            const RunOptions& options = {});

}  // namespace jail::supervisor
