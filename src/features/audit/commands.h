// The entry point of `jail log`, for this feature's table of subcommands. It runs as a subcommand
// of its own, with the user's command line.
#pragma once

#include "cli/commands.h"

namespace jail::audit {

int log_command(const cli::Call& call);

}  // namespace jail::audit
