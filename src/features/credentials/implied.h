// What an agent's own settings imply for a run: the variables that it would set for itself, and the
// profile of the model provider that they choose. It runs in the process that makes the plan, and
// reads no file that a jailed command could have written.
#pragma once

#include "plan/implied.h"
#include "plan/plan.h"
#include "policy/key_table.h"

namespace jail::credentials {

/// env.from and command.imply.
std::span<const policy::Key> implied_keys();

plan::Implied implied_by_settings(const plan::PartialPlan& plan);

/// Names each variable of an env.from file in dotenv's syntax that is not among `inside`.
plan::SetUp variables_left_out(const plan::PartialPlan& plan, const sys::Environment& inside);

}  // namespace jail::credentials
