// The entry points of `jail profiles` and `jail trust`, for this feature's table of subcommands.
// Each runs as a subcommand of its own, with the user's command line.
#pragma once

#include "cli/commands.h"

namespace jail::profiles {

int profiles_command(const cli::Call& call);
int trust_command(const cli::Call& call);

}  // namespace jail::profiles
