// Holds each execve that a rule matches, and then fails it or lets it go on. It runs in the
// supervisor. What it reads of the caller is not trusted, and a hostile caller can change it
// afterwards.
#pragma once

#include "supervisor/run_context.h"

namespace jail::command_rules {

/// Throws if the jail has no seccomp listener.
std::unique_ptr<supervisor::RunningFeature> start_exec_watch(const supervisor::RunContext& context);

/// For `jail enter`, whose execve cannot be read. Throws if a rule denies `argv`.
void check_entry(const supervisor::RunContext& context, const sys::Strings& argv);

}  // namespace jail::command_rules
