// `jail snapshot`, which keeps a session's files under a name. It runs in the user's terminal. Its
// words are trusted; the files are a jailed command's.

#include "cli/run_options.h"
#include "features/changes/commands/commands.h"
#include "features/changes/commands/console.h"
#include "features/changes/held.h"
#include "features/changes/operations/snapshot.h"
#include "policy/amounts.h"
#include "sys/format.h"

namespace jail::changes {

int snapshot_command(const cli::Call& call) {
  cli::Parser parser("snapshot SESSION NAME",
                     "Keeps a session's files and private home as they are now, to fork from.");
  std::string project;
  cli::add_project_option(parser, project);
  const sys::Strings words = parser.parse(call.words, 2);
  if (words.size() != 2)
    throw sys::Error("a session and a name are needed", "for example: jail snapshot dev ready");
  const Selection selection({.project = project, .word = words[0]}, console_observer());
  const SnapshotResult result = take_snapshot(selection, words[1]);
  report_names(terminal::Tone::notice,
               "left out of the snapshot: ", show_all(selection, result.left_out),
               {sys::format("these are unreadable, or do not fit in snapshots.budget = \"{}\"",
                            policy::show_size(result.budget))});
  cli::print(
      sys::format("Kept as {0}, without what its processes had in memory. To use it: jail fork {0} "
                  "--name NEW\n",
                  words[1]));
  return 0;
}

}  // namespace jail::changes
