#pragma once

#include "cli/commands.h"

namespace jail::login {

int open_url_command(const cli::Call& call);

}  // namespace jail::login
