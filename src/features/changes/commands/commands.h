// The subcommands that deal with what sessions did to a project. Each parses the user's words,
// which are trusted, calls an operation and prints the result.
#pragma once

#include "cli/commands.h"

namespace jail::changes {

int changes_command(const cli::Call& call);
int apply_command(const cli::Call& call);
int discard_command(const cli::Call& call);
int undo_command(const cli::Call& call);
int snapshot_command(const cli::Call& call);
int fork_command(const cli::Call& call);

}  // namespace jail::changes
