#include <algorithm>

#include "features/changes/commands/commands.h"
#include "features/changes/guard/review.h"
#include "features/changes/held.h"
#include "features/changes/operations/drafted.h"
#include "features/changes/operations/rewriting.h"
#include "sys/format.h"
#include "terminal/messages.h"

namespace jail::changes {
namespace {

struct Choices {
  bool yes = false;
  bool force = false;
};

void report_too_large(const Work& work, const sys::Strings& names) {
  if (names.empty()) return;
  terminal::print_notice(
      terminal::Tone::notice,
      "guarded, too large to confirm, and not applied: " + terminal::abridged_list(names),
      {sys::format("see: jail changes {0} --patch -- PATH    accept: jail apply {0} -- PATH",
                   work.word())});
}

bool apply_held(const Selection& selection, const Work& work, Choices choices) {
  guard::Held held = selection.held(work);
  Rows rows = rows_of(selection, held);
  selection.require(paths_of(rows));
  sys::Strings too_large;
  std::erase_if(rows, [&](const Row& row) {
    if (!row.is_too_large_to_confirm() || sys::contains(selection.paths(), row.path)) return false;
    too_large.push_back(selection.show(row.path));
    return true;
  });
  std::erase_if(held.changes, [&](const guard::Change& change) {
    return sys::contains(too_large, selection.show(change.path));
  });
  report_too_large(work, too_large);
  if (held.changes.empty()) return too_large.empty();
  cli::print(title_of(work) + list_rows(selection, rows));
  if (!Selection::confirm("apply", choices.yes)) return false;

  // Deletions first: a file may stand where a new folder belongs.
  std::stable_partition(held.changes.begin(), held.changes.end(),
                        [](auto& change) { return !change.after.exists(); });
  const guard::Ledger ledger(selection.user(), selection.project());
  std::vector<guard::Change> applied;
  for (const auto& change : held.changes) {
    try {
      guard::apply(change, ledger, choices.force);
      applied.push_back(change);
    } catch (const sys::Error& error) {
      terminal::print_notice(error);
    }
  }
  guard::release(ledger, held.session, applied);
  return applied.size() == held.changes.size() && too_large.empty();
}

/// The plain changes, and the guarded ones that were named or are confirmed now. The others' paths
/// go to `withheld`.
undo::Changes choose(const Drafted& drafted, const Work& work, bool may_ask,
                     sys::Strings& withheld) {
  const Selection& selection = drafted.selection;
  undo::Changes chosen = drafted.sorted.plain;
  sys::Strings too_large;
  for (const auto& change : drafted.sorted.guarded) {
    // A new folder is made when something in it is, and an old one goes only if it is empty.
    if (!change.before.exists() && change.after.is_folder()) continue;
    bool wanted = drafted.named.contains(change.path) ||
                  (change.before.is_folder() && !change.after.exists());
    if (!wanted && may_ask) {
      const Row row = rows_of(selection, {change}, true).front();
      if (row.is_too_large_to_confirm()) {
        too_large.push_back(selection.show(change.path));
      } else {
        cli::print(patch_of(selection, row));
        wanted = terminal::confirm(sys::format("apply {} too?", selection.show(change.path)));
      }
    }
    if (wanted) {
      std::erase_if(chosen, [&](const undo::Change& part) { return part.path == change.path; });
      chosen.push_back(change);
    } else {
      withheld.push_back(selection.show(change.path));
    }
  }
  report_too_large(work, too_large);
  undo::sort_by_path(chosen);
  return chosen;
}

bool apply_draft(const Selection& selection, const Work& work, Choices choices) {
  Drafted drafted(selection, work);
  draft::Draft& draft = drafted.draft;
  const Rows rows = drafted.rows();
  selection.require(paths_of(rows));
  cli::print(rows.empty() ? "The draft has no changes.\n"
                          : title_of(work) + list_rows(selection, rows));
  if (!rows.empty() && !Selection::confirm("apply", choices.yes)) return false;
  sys::Strings withheld;
  const undo::Changes wanted = choose(drafted, work, !choices.yes, withheld);

  // Made anew, as it holds the guard's lock, which must not wait for the user's answers.
  draft::Flags flags(selection.archive(), draft.state().guarding, drafted.all);
  undo::Rewrite plan = undo::plan_rewrite(selection.archive(), draft.state().roots, wanted,
                                          draft.state().created, choices.force);
  undo::Record record{
      .draft = work.word(), .roots = draft.state().roots, .changes = std::move(plan.steps)};
  bool is_whole = report_gaps(selection, plan, "apply " + work.word());
  is_whole = rewrite(selection, record, "apply") && is_whole;
  sys::Strings committed;
  for (const auto& path : flags.note_applied(record.changes))
    committed.push_back(selection.show(path));
  report_committed(committed);

  std::erase_if(record.changes,
                [&](const auto& change) { return drafted.sorted.merged.contains(change.path); });
  draft.agree_on(record.changes, true);
  const bool is_spent = is_whole && withheld.empty() &&
                        (selection.paths().empty() || wanted.size() >= drafted.all.size());
  if (is_spent && draft.occupy()) {
    draft.remove();
  } else {
    draft.save();
  }
  if (!withheld.empty()) {
    terminal::print_notice(
        terminal::Tone::notice,
        "guarded, and still in the draft: " + terminal::abridged_list(withheld),
        {sys::format("accept: jail apply {0} -- PATH    drop: jail discard {0}", work.word())});
  }
  return is_whole;
}

}  // namespace

int apply_command(const cli::Call& call) {
  Choices choices;
  cli::Parser parser("apply [SESSION] [--yes] [--force] [-- PATH...]",
                     "Gives the host a draft's changes, or what a run wrote to guarded paths.");
  parser.flag("-y,--yes", "Do not ask", choices.yes);
  parser.flag("--force", "Replace files that have changed on the host since", choices.force);
  const Selection selection(parser, call.words);
  const std::vector<Work> picked = selection.pick(selection.word(), {Kind::held, Kind::draft});
  bool is_whole = true;
  for (const Work& work : picked)
    is_whole &= (work.kind == Kind::draft ? apply_draft : apply_held)(selection, work, choices);
  if (picked.empty()) {
    selection.require({});
    cli::print("There is nothing to apply.\n");
  }
  selection.mention_waiting(picked);
  return is_whole ? 0 : 1;
}

}  // namespace jail::changes
