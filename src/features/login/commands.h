// The subcommand behind xdg-open in a jail. It runs inside the jail, and the supervisor trusts
// nothing that it sends.
#pragma once

#include "cli/commands.h"

namespace jail::login {

int open_url_command(const cli::Call& call);

}  // namespace jail::login
