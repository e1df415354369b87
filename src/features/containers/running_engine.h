// Starts the container engine when the command first connects to its socket, and again after it has
// ended. The supervisor runs it. It reads nothing from the command's connections.
#pragma once

#include "supervisor/run_context.h"

namespace jail::containers {

std::unique_ptr<supervisor::RunningFeature> serve_engine(const supervisor::RunContext& context);

}  // namespace jail::containers
