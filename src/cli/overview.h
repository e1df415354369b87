// The one screen that `jail --help` prints. It runs in the process that the user started, and has
// no input but the table of subcommands. `jail run --help` has the full lists.
#pragma once

#include <string>

namespace jail::cli {

std::string overview();

}  // namespace jail::cli
