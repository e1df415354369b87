#include "features/changes/operations/undo.h"

#include <algorithm>
#include <utility>

#include "features/changes/draft/sorter.h"
#include "features/changes/hidden_files.h"
#include "features/changes/undo/git_dirs.h"
#include "features/changes/undo/reversal.h"
#include "sys/append.h"
#include "sys/format.h"
#include "sys/hash.h"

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
  }
  return changes;
}

/// Takes out the guarded files that another run may have planted, unless the user has named them.
/// Returns their paths.
sys::Strings withhold_unreviewed(const Selection& selection, const undo::Guarding& guarding,
                                 undo::Changes& wanted) {
  if (guarding.guard.empty()) return {};
  const draft::Sorter sorter(selection.archive(), guarding, wanted);
  const undo::Changes guarded = sorter.sort(wanted).guarded;
  const auto named = sorter.named(guarded, selection.paths());
  sys::Strings paths;
  std::erase_if(wanted, [&](const undo::Change& change) {
    if (!change.after.exists() || named.contains(change.path) ||
        undo::find(guarded, change.path) == nullptr)
      return false;
    if (!change.after.is_folder()) paths.push_back(change.path);
    return true;
  });
  return paths;
}

/// What is taken back of an apply is the draft's to give again.
void tell_draft(const Selection& selection, undo::Record& undone) {
  if (undone.draft.empty()) return;
  draft::Draft draft(selection.archive(), undone.draft);
  if (draft.is_new()) return;
  // These were merged key by key, so the draft has never taken them for applied.
  std::erase_if(undone.changes,
                [](const undo::Change& change) { return undo::is_git_config(change.path); });
  draft.agree_on(undone.changes, false);
  draft.save();
}

/// Throws unless each of the selected paths has a change to a file or in git.
void require_changes(const Selection& selection, const undo::Changes& files,
                     const undo::GitChanges& git) {
  if (selection.paths().empty()) return;
  sys::Strings paths = undo::paths_of_git_changes(git);
  for (const undo::Change& change : files) paths.push_back(change.path);
  selection.require(paths);
}

undo::GitUndoRequest git_undo_request(const Selection& selection, const undo::Record& record,
                                      bool force, bool revert) {
  const std::string message =
      sys::format("Revert the commits of jail session {} ({})", record.label.session,
                  sys::printable(record.label.command));
  return {.made = record.git,
          .is_run = record.is_run(),
          .force = force,
          .revert_message = revert ? message : "",
          .covers = [&selection](const std::string& path) { return selection.covers(path); }};
}

}  // namespace

std::optional<UndoPreview> preview_undo(const Selection& selection, bool force, bool revert) {
  auto record = choose_record(selection);
  if (!record) return {};
  const undo::Label& label = record->label;
  if (label.ended == 0)
    throw sys::Error(sys::format("session {} is still running", label.session),
                     "end it first: jail stop " + label.session);

  undo::locate_contents(record->changes);
  undo::Changes wanted = selection.narrow(reversed(record->changes));
  require_changes(selection, wanted, record->git);
  const bool is_narrowed = wanted.size() < record->changes.size() ||
                           selection.narrow_git(record->git).size() < record->git.size();
  UndoPreview preview{.label = label};
  preview.withheld = withhold_unreviewed(selection, record->unreviewed, wanted);
  const sys::Strings hidden = take_hidden(selection.archive(), record->launch, wanted, force);
  undo::fit_to_host(selection.archive(), wanted);
  preview.gaps = undo::plan_rewrite(selection.archive(), record->roots, wanted, force);
  sys::append(preview.gaps.conflicts, hidden);
  for (const auto& folder : record->is_from_scans ? sys::Strings() : record->rules.skip) {
    if (selection.covers(folder) && !sys::contains(preview.gaps.skipped, folder))
      preview.gaps.skipped.push_back(folder);
  }
  preview.git =
      undo::plan_git_reversal(git_undo_request(selection, *record, force, revert), preview.gaps);
  preview.rows = rows_of(selection, reversed(preview.gaps.steps));
  preview.record = {.part_of = !preview.is_whole() || is_narrowed ? label.session : "",
                    .draft = record->draft,
                    .unreviewed = record->unreviewed,
                    .roots = record->roots,
                    .changes = std::exchange(preview.gaps.steps, {}),
                    .git = preview.git.all_steps()};
  return preview;
}

UndoResult carry_out_undo(const Selection& selection, UndoPreview preview) {
  UndoResult result;
  if (undo::Record& record = preview.record; !record.is_empty()) {
    record.label = {.session = sys::random_hex(6), .command = "jail undo"};
    result.rewritten.problems = undo::carry_out(selection.archive(), record);
    if (!record.is_empty()) result.rewritten.undo_id = record.label.session;
  }
  try {
    tell_draft(selection, preview.record);
    result.is_whole = preview.is_whole() && result.rewritten.problems.empty();
  } catch (const sys::Error& error) {
    result.failure = error;
  }
  return result;
}

}  // namespace jail::changes
