#include "features/changes/commands/commands.h"
#include "features/changes/draft/layer.h"
#include "features/changes/draft/named_snapshot.h"
#include "features/changes/guard/review.h"
#include "features/changes/operations/drafted.h"
#include "sys/format.h"

namespace jail::changes {
namespace {

bool confirm_discard(const Selection& selection, const Work& work, const Rows& rows, bool yes) {
  selection.require(paths_of(rows));
  cli::print(title_of(work) + list_rows(selection, rows));
  return Selection::confirm("discard", yes);
}

bool discard_held(const Selection& selection, const Work& work, bool yes) {
  const guard::Held held = selection.held(work);
  if (!confirm_discard(selection, work, rows_of(selection, held), yes)) return false;
  guard::release(guard::Ledger(selection.user(), selection.project()), held.session, held.changes);
  return true;
}

bool discard_draft(const Selection& selection, const Work& work, bool yes) {
  Drafted drafted(selection, work);
  const sys::Fd occupied = drafted.draft.occupy();
  if (!occupied)
    throw sys::Error(sys::format("a session is running in the draft {}", work.word()),
                     "end it first: jail stop " + work.word());
  if (!confirm_discard(selection, work, drafted.rows(), yes)) return false;
  if (selection.paths().empty()) {
    drafted.draft.remove();
    return true;
  }
  undo::Changes hosts;
  for (const auto& change : drafted.all) {
    undo::Item host = undo::look_at(change.path);
    if (host.is_file()) host.source = change.path;
    if (selection.covers(change.path)) hosts.push_back({change.path, host, host});
  }
  draft::write_layers(drafted.draft, hosts);
  drafted.draft.save();
  return true;
}

bool discard_baseline(const Selection& selection, const Work& work, bool yes) {
  selection.require({});
  cli::print(sys::format("The snapshot {}.\n", work.word()));
  if (!Selection::confirm("discard", yes)) return false;
  selection.archive().remove(draft::NamedSnapshot::file_of(work.word()));
  return true;
}

}  // namespace

int discard_command(const cli::Call& call) {
  bool yes = false;
  cli::Parser parser("discard [SESSION|SNAPSHOT] [--yes] [-- PATH...]",
                     "Deletes a draft, a snapshot, or what a run wrote to guarded paths.");
  parser.flag("-y,--yes", "Do not ask", yes);
  const Selection selection(parser, call.words);
  const std::vector<Work> picked =
      selection.pick(selection.word(), {Kind::held, Kind::draft, Kind::baseline});
  for (const Work& work : picked) {
    const auto drop = work.kind == Kind::held
                          ? discard_held
                          : (work.kind == Kind::draft ? discard_draft : discard_baseline);
    if (!drop(selection, work, yes)) return 1;
  }
  if (picked.empty()) {
    selection.require({});
    cli::print("There is nothing to discard.\n");
  }
  selection.mention_waiting(picked);
  return 0;
}

}  // namespace jail::changes
