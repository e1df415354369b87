// `jail fork`, which starts a detached session on a copy of another's files. It runs in the user's
// terminal, and its words are trusted.

#include <algorithm>

#include "cli/output.h"
#include "cli/run_options.h"
#include "features/changes/commands/commands.h"
#include "features/changes/commands/console.h"
#include "features/changes/operations/fork.h"
#include "features/changes/operations/live_fork.h"
#include "supervisor/outcome.h"

namespace jail::changes {

int fork_command(const cli::Call& call) {
  plan::Request typed;
  cli::Parser parser(
      "fork SESSION|SNAPSHOT --name NEW [--live] [OPTION...] [-- COMMAND...]",
      "Starts a detached session on a new draft, with the files and the private home of another.",
      "It has the other's options and command, unless they are given. Only --live carries over "
      "what its processes have in memory.\n");
  bool is_live = false;
  parser.flag("--live", "Copy the running processes too; the session needs --isolation gvisor",
              is_live);
  cli::add_run_options(parser, typed);
  const auto dashes = std::find(call.words.begin(), call.words.end(), "--");
  const sys::Strings source = parser.parse({call.words.begin(), dashes}, 1);
  if (dashes != call.words.end()) typed.argv.assign(dashes + 1, call.words.end());
  if (source.empty() || typed.name.empty())
    throw sys::Error("a session or snapshot, and a new name, are needed",
                     "for example: jail fork dev --name try-2");
  if (is_live) {
    const auto start =
        start_live_fork(source[0], typed, console_observer(), {.share_streams = true});
    if (start.id.empty()) return supervisor::Outcome{.status = start.status}.exit_code();
    cli::print(start.id + "\n");
    return 0;
  }
  // The selection is closed before the session starts, as it keeps the project's store from being
  // pruned.
  const plan::Request request = make_fork(
      Selection({.project = typed.project, .word = source[0]}, console_observer()), typed);
  return cli::run_detached(request, false);
}

}  // namespace jail::changes
