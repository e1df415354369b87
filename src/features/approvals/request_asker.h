// Puts the proxy's questions to the user: about a request or a push that a rule holds. It runs in
// the supervisor. Their text comes from the proxy, and has only been made safe to print.
#pragma once

#include "features/approvals/questions.h"
#include "supervisor/run_context.h"

namespace jail::approvals {

std::unique_ptr<supervisor::RunningFeature> start_asking_about_requests(
    const supervisor::RunContext& context, Questions& questions);

}  // namespace jail::approvals
