// What the supervisor tells the user before and after a run. The command chose the targets of
// refused connections, so those are not trusted.
#pragma once

#include <optional>
#include <vector>

#include "net/egress.h"
#include "plan/plan.h"

namespace jail::supervisor {

void announce(const plan::Plan& plan);
/// Adds the port to each suggested --allow option, where the organisation's policy admits the
/// domain only on that port.
std::vector<net::Refusal> within_ceiling(const plan::Plan& plan,
                                         std::vector<net::Refusal> refusals);
/// The grant that a refusal's option stands for; empty if no option lifts it.
std::optional<policy::Item> grant_to_lift(const net::Refusal& refusal);
void report_refusals(const plan::Plan& plan, std::vector<net::Refusal> refusals);
void report_clipboard(size_t dropped);

}  // namespace jail::supervisor
