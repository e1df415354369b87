// The subcommands of this feature. `jail host-run` runs inside a jail, and the supervisor trusts
// nothing that it sends. The others run outside, on the user's trusted words.
#pragma once

#include "cli/commands.h"

namespace jail::approvals {

int allow_command(const cli::Call& call);
int questions_command(const cli::Call& call);
int answer_command(const cli::Call& call);
int host_run_command(const cli::Call& call);

}  // namespace jail::approvals
