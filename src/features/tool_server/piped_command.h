// Runs one command in a jail with pipes for its streams, and collects its output. The server runs
// it. Neither the command nor its output is trusted.
#pragma once

#include "features/tool_server/program.h"

namespace jail::tool_server {

struct PipedCommand {
  sys::Strings argv;
  std::string directory;
  std::string input;
  std::chrono::seconds timeout;
  size_t max_output;  ///< For stdout and stderr each.
};

/// Returns the result of the tool `run` once the command has ended, and meanwhile keeps its latest
/// line in `status`. A task in `background` discards what the processes that it leaves behind write
/// later, so that they get no SIGPIPE.
sys::Task<Json> run_piped(sys::Loop& loop, sessions::Entrance entrance, PipedCommand command,
                          sys::TaskGroup& background, std::string& status);

}  // namespace jail::tool_server
