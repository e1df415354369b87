// `jail discard`, which runs in the user's terminal. Its words are trusted; the paths that it lists
// come from a jailed command.

#include "features/changes/commands/commands.h"
#include "features/changes/commands/console.h"
#include "features/changes/operations/discard.h"
#include "sys/format.h"

namespace jail::changes {

int discard_command(const cli::Call& call) {
  bool yes = false;
  cli::Parser parser("discard [SESSION|SNAPSHOT] [--yes] [-- PATH...]",
                     "Deletes a draft, a snapshot, or what a run wrote to guarded paths.");
  parser.flag("-y,--yes", "Do not ask", yes);
  const Selection selection = parse_selection(parser, call.words);
  const std::vector<Work> picked = pick_to_discard(selection);
  for (const Work& work : picked) {
    const auto confirm = [&](const Rows& rows) {
      cli::print(work.kind == Kind::baseline ? sys::format("The snapshot {}.\n", work.word())
                                             : title_of(work) + list_rows(selection, rows));
      return confirm_these("discard", yes);
    };
    if (!discard_work(selection, {work, confirm})) return 1;
  }
  if (picked.empty()) cli::print("There is nothing to discard.\n");
  mention_waiting(selection, picked);
  return 0;
}

}  // namespace jail::changes
