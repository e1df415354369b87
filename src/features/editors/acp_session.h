// Puts the relay process between an ACP editor and the command. It runs in the supervisor, which
// reads none of their bytes.
#pragma once

#include "supervisor/run_context.h"

namespace jail::editors {

/// The setting by which the command speaks ACP; empty if it does not.
std::optional<policy::Origin> speaks_acp(const plan::PartialPlan& plan);

/// Replaces the command's stdin and stdout. Null if the run has no such editor.
std::unique_ptr<supervisor::RunningFeature> start_acp(const supervisor::RunContext& context);

}  // namespace jail::editors
