#pragma once

#include "cli/commands.h"

namespace jail::explain {

int explain_command(const cli::Call& call);
int why_command(const cli::Call& call);
int learn_command(const cli::Call& call);

}  // namespace jail::explain
