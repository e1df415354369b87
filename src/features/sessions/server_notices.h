// Tells the user that a server has started to listen in the jail, and how to reach it. It runs in
// the supervisor. The command chooses the ports, so the number of notices is bounded.
#pragma once

#include <memory>

#include "supervisor/run_context.h"

namespace jail::sessions {

/// Null for a run that has no terminal, or whose ports cannot be published.
std::unique_ptr<supervisor::RunningFeature> start_server_notices(
    const supervisor::RunContext& context);

}  // namespace jail::sessions
