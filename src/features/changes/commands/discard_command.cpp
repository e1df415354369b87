// `jail discard`, which runs in the user's terminal. Its words are trusted; the paths that it lists
// come from a jailed command.

#include "features/changes/commands/commands.h"
#include "features/changes/commands/console.h"
#include "features/changes/operations/discard.h"
#include "supervisor/session/record.h"
#include "sys/format.h"

namespace jail::changes {
namespace {

/// Such a run has no draft here yet.
void refuse_run_elsewhere(const std::string& word) {
  for (const auto& record : supervisor::Registry(host::User::current()).list()) {
    if (word.empty() || (record.name != word && record.id != word) || record.status ||
        !sys::contains(record.options, "remote.on"))
      continue;
    throw sys::Error(sys::format("the result of session {} is still on another machine", word),
                     "to give it up: jail reconnect --abandon " + record.id);
  }
}

}  // namespace

int discard_command(const cli::Call& call) {
  bool yes = false;
  cli::Parser parser("discard [SESSION|SNAPSHOT] [--yes] [-- PATH...]",
                     "Deletes a draft, a snapshot, or what a run wrote to guarded paths.");
  parser.flag("-y,--yes", "Do not ask", yes);
  const Selection selection = parse_selection(parser, call.words);
  std::vector<Work> picked;
  try {
    picked = pick_to_discard(selection);
  } catch (const sys::Error&) {
    refuse_run_elsewhere(selection.word());
    throw;
  }
  if (picked.empty()) refuse_run_elsewhere(selection.word());
  for (const Work& work : picked) {
    const auto confirm = [&](const Rows& rows) {
      cli::print(work.kind == Kind::snapshot ? sys::format("The snapshot {}.\n", work.word())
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
