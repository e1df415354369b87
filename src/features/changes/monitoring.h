// Chooses whether a run has a write monitor. A run without one writes to draft layers, which are
// applied when it ends. The process that makes the plan asks, and the plan is trusted.
#pragma once

#include <string>

#include "plan/plan.h"

namespace jail::changes {

/// False for jail's own runs of git too, which need neither a monitor nor a draft. Throws if the
/// run can have neither.
bool is_monitored(const plan::PartialPlan& plan);

/// Why the run has no monitor, in a few words; "" if it has one.
std::string why_unmonitored(const plan::PartialPlan& plan);

/// True if a program inside must be able to install a seccomp listener of its own.
bool leaves_listener_free(const plan::PartialPlan& plan);

}  // namespace jail::changes
