// Works out from the plan what an engine gets. The supervisor runs it, and the plan is trusted.
#pragma once

#include "features/containers/programs.h"
#include "features/containers/protocol.h"
#include "features/containers/store.h"
#include "supervisor/run_context.h"

namespace jail::containers {

/// What the plan has found for a run with containers.
struct EnginePlan {
  Programs programs;
  sys::Strings folders;  ///< Those of containers.write, as real paths.
};

/// `listener` is the command's kApiSocket.
StartEngine engine_order(const supervisor::RunContext& context, const Store& store, int listener);

}  // namespace jail::containers
