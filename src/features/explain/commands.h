// The entry points of `jail explain`, `jail why` and `jail learn`, for this feature's table of
// subcommands. Each runs as a subcommand of its own, with the user's command line.
#pragma once

#include "cli/commands.h"
#include "cli/parser.h"

namespace jail::explain {

/// `--policy`, which only the subcommands that start no jail may take.
void add_policy_option(cli::Parser& parser);

int explain_command(const cli::Call& call);
int why_command(const cli::Call& call);
int learn_command(const cli::Call& call);

}  // namespace jail::explain
