#include <algorithm>

#include "features/changes/commands/commands.h"
#include "features/changes/draft/flags.h"
#include "features/changes/held.h"
#include "features/changes/operations/rewriting.h"
#include "features/changes/operations/rows.h"
#include "sys/format.h"
#include "terminal/messages.h"

namespace jail::changes {
namespace {

/// The latest record. After an undo of some paths, it is the one that they came from, unless the
/// same paths are asked for again.
std::optional<undo::Record> choose_record(const Selection& selection) {
  if (!selection.word().empty()) {
    const auto picked = selection.pick(selection.word(), {Kind::record});
    return picked.empty() ? std::nullopt : std::optional(selection.record(picked.back()));
  }
  const auto all = selection.list({Kind::record});
  for (auto work = all.rbegin(); work != all.rend(); ++work) {
    undo::Record record = selection.record(*work);
    const auto is_asked_for = [&](const undo::Change& change) {
      return !selection.paths().empty() && selection.covers(change.path);
    };
    if (record.part_of.empty() ||
        std::any_of(record.changes.begin(), record.changes.end(), is_asked_for))
      return record;
  }
  return {};
}

undo::Changes reversed(undo::Changes changes) {
  for (auto& change : changes) {
    std::swap(change.before, change.after);
    // A restored file counts as new, or a build would take what it made of the other for current.
    if (!change.after.id.empty()) change.after.mtime = 0;
    change.after.source.clear();
  }
  return changes;
}

/// Takes out the guarded files that another run may have planted, unless the user has named them.
void withhold_unreviewed(const Selection& selection, const undo::Guarding& guarding,
                         undo::Changes& wanted) {
  if (guarding.guard.empty()) return;
  const draft::Flags flags(selection.archive(), guarding, wanted);
  const undo::Changes guarded = flags.sort(wanted).guarded;
  const auto named = flags.named(guarded, selection.paths());
  sys::Strings names;
  std::erase_if(wanted, [&](const undo::Change& change) {
    if (!change.after.exists() || named.contains(change.path) ||
        undo::find(guarded, change.path) == nullptr)
      return false;
    if (!change.after.is_folder()) names.push_back(selection.show(change.path));
    return true;
  });
  if (!names.empty())
    terminal::print_notice(terminal::Tone::notice,
                           "guarded, and not restored, as another run may have written them: " +
                               terminal::abridged_list(names),
                           {"see: jail changes --patch    restore: jail undo -- PATH"});
}

/// What is taken back of an apply is the draft's to give again.
void tell_draft(const Selection& selection, undo::Record& undone) {
  if (undone.draft.empty()) return;
  draft::Draft draft(selection.archive(), undone.draft);
  if (draft.is_new()) return;
  std::erase_if(undone.changes,
                [](const undo::Change& change) { return change.path.ends_with(".git/config"); });
  draft.agree_on(undone.changes, false);
  draft.save();
}

}  // namespace

int undo_command(const cli::Call& call) {
  bool yes = false;
  bool force = false;
  cli::Parser parser("undo [SESSION] [--yes] [--force] [-- PATH...]",
                     "Puts the project back as it was before a run, an apply or an undo.");
  parser.flag("-y,--yes", "Do not ask", yes);
  parser.flag("--force", "Also revert files that have changed since", force);
  const Selection selection(parser, call.words);
  const auto record = choose_record(selection);
  if (!record) {
    terminal::print_notice(
        terminal::Tone::error, "there is nothing to undo",
        {"a run can be undone if it had --snapshot, as agents do, and changed something"});
    return 1;
  }
  const undo::Label& label = record->label;
  if (label.ended == 0)
    throw sys::Error(sys::format("session {} is still running", label.session),
                     "end it first: jail stop " + label.session);

  undo::Changes wanted = selection.narrow(reversed(record->changes));
  selection.require(paths_of(rows_of(selection, wanted)));
  const bool is_narrowed = wanted.size() < record->changes.size();
  withhold_unreviewed(selection, record->unreviewed, wanted);
  undo::Rewrite plan =
      undo::plan_rewrite(selection.archive(), record->roots, wanted, label.ended, force);
  if (!plan.steps.empty()) {
    cli::print(sys::format("To revert from session {} ({}){}:\n", label.session,
                           sys::printable(label.command),
                           record->is_run() ? ", with any edits of your own while it ran" : ""));
    cli::print(list_rows(selection, rows_of(selection, reversed(plan.steps))));
  }
  const bool is_whole = report_gaps(selection, plan, "undo " + label.session);
  if (plan.steps.empty() && is_whole) cli::print("There is nothing left to revert.\n");
  if (!plan.steps.empty() && !Selection::confirm("undo", yes)) return 1;

  undo::Record undone{.part_of = !is_whole || is_narrowed ? label.session : "",
                      .draft = record->draft,
                      .unreviewed = record->unreviewed,
                      .roots = record->roots,
                      .changes = std::move(plan.steps)};
  const bool is_done = rewrite(selection, undone, "undo");
  tell_draft(selection, undone);
  return is_done && is_whole ? 0 : 1;
}

}  // namespace jail::changes
