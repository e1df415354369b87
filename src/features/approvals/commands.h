// The subcommands of this feature. `jail allow` runs outside a jail, on the user's trusted words.
// `jail host-run` runs inside one, and the supervisor trusts nothing that it sends.
#pragma once

#include "cli/commands.h"

namespace jail::approvals {

int allow_command(const cli::Call& call);
int host_run_command(const cli::Call& call);

}  // namespace jail::approvals
