// Applies a run's limits to its jail, and reports those that were hit. It runs in the supervisor,
// and the limits are trusted.
#pragma once

#include "supervisor/run_context.h"

namespace jail::limits {

/// Call this before the command starts.
std::unique_ptr<supervisor::RunningFeature> enforce_limits(const supervisor::RunContext& context);

}  // namespace jail::limits
