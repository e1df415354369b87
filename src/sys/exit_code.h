// The exit codes with which jail reports that it could not run the command, as env(1) does. Any
// other code of a run is the command's own. The supervisor, init and the subcommands use them.
#pragma once

namespace jail {

constexpr int kCannotStart = 125;
constexpr int kNotExecutable = 126;
constexpr int kNotFound = 127;

}  // namespace jail
