// Asks the user before a key that was typed inside, or a login that was begun there, is refused. It
// runs in the supervisor. The command chooses the key, so what is said of it is not trusted.
#pragma once

#include "features/approvals/questions.h"
#include "supervisor/run_context.h"

namespace jail::approvals {

/// Null if the run checks no keys.
std::unique_ptr<supervisor::RunningFeature> start_asking_about_keys(
    const supervisor::RunContext& context, Questions& questions);

}  // namespace jail::approvals
