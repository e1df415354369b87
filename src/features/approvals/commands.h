#pragma once

#include "cli/commands.h"

namespace jail::approvals {

int allow_command(const cli::Call& call);
int host_run_command(const cli::Call& call);

}  // namespace jail::approvals
