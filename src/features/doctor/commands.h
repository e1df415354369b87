#pragma once

#include "cli/commands.h"

namespace jail::doctor {

int doctor_command(const cli::Call& call);

}  // namespace jail::doctor
