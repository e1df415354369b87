// Asks the user before a connection to an unlisted host is refused. It runs in the supervisor, and
// the command chooses the host's name.
#pragma once

#include "features/approvals/questions.h"
#include "supervisor/run_context.h"

namespace jail::approvals {

std::unique_ptr<supervisor::RunningFeature> start_asking(const supervisor::RunContext& context,
                                                         Questions& questions);

}  // namespace jail::approvals
