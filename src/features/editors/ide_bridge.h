// Listens on the IDE's port in the jail, and starts a relay process for each connection. It runs in
// the supervisor, which keeps the IDE's token and reads none of the command's bytes.
#pragma once

#include "supervisor/run_context.h"

namespace jail::editors {

/// Null if the run has no IDE.
std::unique_ptr<supervisor::RunningFeature> start_ide_bridge(const supervisor::RunContext& context);

}  // namespace jail::editors
