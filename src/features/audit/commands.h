#pragma once

#include "cli/commands.h"

namespace jail::audit {

int log_command(const cli::Call& call);

}  // namespace jail::audit
