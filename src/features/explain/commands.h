// The entry points of `jail explain`, `jail why` and `jail learn`, for this feature's table of
// subcommands. Each runs as a subcommand of its own, with the user's command line.
#pragma once

#include "cli/commands.h"

namespace jail::explain {

int explain_command(const cli::Call& call);
int why_command(const cli::Call& call);
int learn_command(const cli::Call& call);

}  // namespace jail::explain
