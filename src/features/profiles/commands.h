#pragma once

#include "cli/commands.h"

namespace jail::profiles {

int profiles_command(const cli::Call& call);
int trust_command(const cli::Call& call);

}  // namespace jail::profiles
