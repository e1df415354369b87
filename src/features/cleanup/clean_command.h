// `jail clean`, which runs in the user's terminal. Its words are trusted.
#pragma once

#include "cli/commands.h"

namespace jail::cleanup {

int clean_command(const cli::Call& call);

}  // namespace jail::cleanup
