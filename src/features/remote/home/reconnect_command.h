// `jail reconnect`, which starts a new stand-in for a remote run, if the earlier one has gone or
// cannot log in without the user. It runs on your machine, and reads only jail's own records.
#pragma once

#include "cli/commands.h"

namespace jail::remote {

int reconnect_command(const cli::Call& call);

}  // namespace jail::remote
