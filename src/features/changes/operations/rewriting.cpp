#include "features/changes/operations/rewriting.h"

#include "features/changes/held.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "terminal/messages.h"

namespace jail::changes {

using terminal::Tone;

bool report_gaps(const Selection& selection, const undo::Rewrite& plan, const std::string& verb) {
  const auto print_notice = [&](Tone tone, const char* text, const sys::Strings& paths,
                                const sys::Strings& details = {}) {
    sys::Strings names;
    for (const auto& path : paths) names.push_back(selection.show(path));
    if (!names.empty())
      terminal::print_notice(tone, text + terminal::abridged_list(names), details);
  };
  print_notice(Tone::error, "conflict: changed on the host since, and left alone: ", plan.conflicts,
               {sys::format("to replace them: jail {} --force", verb)});
  print_notice(Tone::error,
               "so that the repository stays whole, it only gains objects and new refs: ",
               plan.repositories);
  print_notice(Tone::error, "cannot be restored, as the snapshot left them out: ", plan.unrecorded);
  print_notice(Tone::notice,
               "skipped by the snapshot, so make these again yourself: ", plan.skipped);
  return plan.conflicts.empty() && plan.unrecorded.empty();
}

bool rewrite(const Selection& selection, undo::Record& record, const std::string& verb) {
  if (record.changes.empty()) return true;
  record.label = {.session = sys::random_hex(6), .command = "jail " + verb};
  const sys::Strings problems = undo::carry_out(selection.archive(), record);
  for (const auto& problem : problems) terminal::print_notice(Tone::error, problem);
  if (!record.changes.empty())
    cli::print(sys::format("Done. To take it back: jail undo {}\n", record.label.session));
  return problems.empty();
}

}  // namespace jail::changes
