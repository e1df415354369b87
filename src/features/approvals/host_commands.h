// Serves `jail host-run`: runs a command that a profile lists, outside the jail, when it is asked
// for from inside. It runs in the supervisor, which reads only a name from the jail and does not
// trust it.
#pragma once

#include "features/approvals/questions.h"
#include "supervisor/run_context.h"

namespace jail::approvals {

/// Null if the policy has no host commands. `questions` is null if this run does not ask.
std::unique_ptr<supervisor::RunningFeature> start_host_commands(
    const supervisor::RunContext& context, Questions* questions);

}  // namespace jail::approvals
