#pragma once

#include <optional>
#include <vector>

#include "net/egress.h"
#include "plan/plan.h"

/// What jail tells the user before and after a run.
namespace jail::supervisor {

void announce(const plan::Plan& plan);
/// With the port in each option that the org policy admits only so.
std::vector<net::Refusal> within_ceiling(const plan::Plan& plan,
                                         std::vector<net::Refusal> refusals);
/// The grant that a refusal's option stands for; empty if no option lifts it.
std::optional<policy::Item> grant_to_lift(const net::Refusal& refusal);
void report_refusals(const plan::Plan& plan, std::vector<net::Refusal> refusals);
void report_clipboard(size_t dropped);

}  // namespace jail::supervisor
