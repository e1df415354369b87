// Asks the user before a connection to an unlisted domain is refused. It runs in the supervisor.
// The command chooses the domain, so that is not trusted.
#pragma once

#include "features/approvals/questions.h"
#include "supervisor/run_context.h"

namespace jail::approvals {

std::unique_ptr<supervisor::RunningFeature> start_asking(const supervisor::RunContext& context,
                                                         Questions& questions);

}  // namespace jail::approvals
