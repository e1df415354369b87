// The subcommands that list and control sessions. They run in the user's terminal. Their words are
// trusted; what they show of a session is not.
#pragma once

#include "cli/commands.h"

namespace jail::sessions {

int sessions_command(const cli::Call& call);
int enter_command(const cli::Call& call);
int send_command(const cli::Call& call);
int capture_command(const cli::Call& call);
int wait_command(const cli::Call& call);
int signal_command(const cli::Call& call);
int pause_command(const cli::Call& call);
int resume_command(const cli::Call& call);
int stop_command(const cli::Call& call);
int publish_command(const cli::Call& call);

}  // namespace jail::sessions
