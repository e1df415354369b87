// Passes on the pipes of a shell's process substitution, as in `jail diff <(a) <(b)`. It runs in
// the supervisor, on the user's trusted command line.
#pragma once

#include "plan/plan.h"
#include "supervisor/job_control.h"

namespace jail::supervisor {

/// Gives the command each pipe that jail has inherited and that an argument names as /dev/fd/N or
/// /proc/self/fd/N. Any other descriptor stays outside: a folder or a socket would be a way out.
void give_named_pipes(const plan::Plan& plan, JobControl& job);

}  // namespace jail::supervisor
