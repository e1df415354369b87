#include "features/changes/operations/apply.h"

#include <algorithm>
#include <set>

#include "features/changes/draft/branch.h"
#include "features/changes/draft/later_rounds.h"
#include "features/changes/draft/masked_layers.h"
#include "features/changes/guard/review.h"
#include "features/changes/operations/drafted.h"
#include "features/changes/undo/disk.h"
#include "features/changes/undo/rewrite.h"
#include "sys/format.h"
#include "sys/hash.h"

namespace jail::changes {
namespace {

ApplyResult apply_held(const Selection& selection, const ApplyRequest& request) {
  guard::Held held = selection.held(request.work);
  ApplyPreview preview{.rows = rows_of(selection, held)};
  selection.require(paths_of(preview.rows));
  std::erase_if(preview.rows, [&](const Row& row) {
    if (!row.is_too_large_to_confirm() || sys::contains(selection.paths(), row.path)) return false;
    preview.too_large.push_back(row.path);
    return true;
  });
  std::erase_if(held.changes, [&](const guard::Change& change) {
    return sys::contains(preview.too_large, change.path);
  });
  if (!request.confirm(preview)) return {};
  if (held.changes.empty()) return {.is_whole = preview.too_large.empty()};

  // Deletions first: a file may stand where a new folder belongs.
  std::stable_partition(held.changes.begin(), held.changes.end(),
                        [](auto& change) { return !change.after.exists(); });
  const guard::Ledger ledger(selection.user(), selection.project());
  ApplyResult result;
  std::vector<guard::Change> applied;
  for (const auto& change : held.changes) {
    try {
      // As after `git clean -x`. Nothing could bring the values back.
      if (change.role == guard::Role::masked && !change.after.exists() && !request.force &&
          !sys::contains(selection.paths(), change.path)) {
        const std::string name = selection.show(change.path);
        throw sys::Error(
            sys::format("{} was not removed, as jail has no copy of its secrets", name),
            "to remove it, name it: jail apply -- " + sys::shell_quote(name));
      }
      guard::apply(change, ledger, request.force);
      applied.push_back(change);
    } catch (const sys::Error& error) {
      result.errors.push_back(error);
    }
  }
  try {
    ledger.release(held.session, applied, true);
    result.is_whole = result.errors.empty() && preview.too_large.empty();
  } catch (const sys::Error& error) {
    result.failure = error;
  }
  return result;
}

/// The plain changes, and the guarded ones that were named or are confirmed now.
undo::Changes choose_changes(const Drafted& drafted, const ApplyRequest& request,
                             ApplyResult& result) {
  undo::Changes confirmed;
  for (const auto& change : drafted.sorted.guarded) {
    // A new folder is made when something in it is, and an old one goes only if it is empty.
    if (!change.before.exists() && change.after.is_folder()) continue;
    bool wanted = drafted.named.contains(change.path) ||
                  (change.before.is_folder() && !change.after.exists());
    if (!wanted && request.confirm_guarded) {
      const Row row = rows_of(drafted.selection, {change}, true).front();
      if (row.is_too_large_to_confirm()) {
        result.too_large.push_back(change.path);
      } else {
        wanted = request.confirm_guarded(row);
      }
    }
    if (wanted) {
      confirmed.push_back(change);
    } else {
      result.withheld.push_back(change.path);
    }
  }
  undo::Changes chosen = confirmed;
  // The whole change replaces the harmless part of it.
  for (const undo::Change& change : drafted.sorted.plain) {
    if (undo::find(confirmed, change.path) == nullptr) chosen.push_back(change);
  }
  undo::sort_by_path(chosen);
  draft::drop_empty_folders(chosen, result.withheld);
  return chosen;
}

void apply_cleared(Drafted& drafted, const draft::Sorter& sorter, undo::Record& record,
                   ApplyResult& result) {
  const std::set<std::string> withheld(result.withheld.begin(), result.withheld.end());
  undo::Changes left = drafted.sorted.guarded;
  std::erase_if(left, [&](const undo::Change& change) { return !withheld.contains(change.path); });
  const undo::Changes cleared =
      draft::deliver_cleared(drafted.draft, sorter, drafted.all, std::move(left), record);
  std::erase_if(result.withheld,
                [&](const std::string& path) { return undo::find(cleared, path) != nullptr; });
}

/// Like guarded files, masked ones have to be named or confirmed. Undo does not cover them, as it
/// would have to keep their values.
void apply_masked(Drafted& drafted, const ApplyRequest& request, ApplyResult& result) {
  const Selection& selection = drafted.selection;
  for (const undo::Change& change : drafted.masked) {
    const guard::MaskedChange edit = draft::masked_change_of(drafted.draft, change);
    const std::string moved = request.force || !undo::look_at(change.path).exists()
                                  ? ""
                                  : draft::moved_to(drafted.draft, edit);
    if (!moved.empty()) {
      const std::string from = selection.show(change.path);
      const std::string to = selection.show(moved);
      result.errors.emplace_back(
          sys::format("{} stays, as {} has only placeholders for its secrets", from, to),
          sys::format("move it yourself, and apply again: mv {} {}", sys::shell_quote(change.path),
                      sys::shell_quote(moved)));
      result.withheld.push_back(change.path);
      continue;
    }
    undo::Change agreed = change;
    // A running command may go on, and what is applied must be what was shown.
    if (edit.after.is_text())
      agreed.after = {.type = undo::Item::Type::file,
                      .mode = change.after.mode,
                      .size = edit.after.text.size(),
                      .id = selection.archive().objects().add(edit.after.text)};
    const bool is_wanted =
        request.branch.empty() &&
        (sys::contains(selection.paths(), change.path) ||
         (request.confirm_guarded && request.confirm_guarded(drafted.masked_row(agreed))));
    try {
      if (is_wanted) {
        guard::apply_masked(edit, selection.project(), guard::Editor(selection.archive().owner()),
                            request.force);
        drafted.draft.agree_on({agreed}, true);
        continue;
      }
    } catch (const sys::Error& error) {
      result.errors.push_back(error);
    }
    result.withheld.push_back(change.path);
  }
}

void apply_chosen(Drafted& drafted, const undo::Changes& wanted, const ApplyRequest& request,
                  ApplyResult& result) {
  const Selection& selection = drafted.selection;
  draft::Draft& draft = drafted.draft;
  draft::Sorter sorter(selection.archive(), draft.state().guarding, drafted.all,
                       draft.state().roots);
  undo::Record record{.label = {.session = sys::random_hex(6), .command = "jail apply"}};
  if (request.branch.empty()) {
    result.delivery = draft::deliver(draft, wanted, drafted.sorted.merged, request.force, record);
    // A user who was asked about each guarded file has had the last word.
    if (result.delivery.is_whole() && !request.confirm_guarded)
      apply_cleared(drafted, sorter, record, result);
  } else {
    record.roots = draft.state().roots;
    record.git = {draft::commit_to_branch(draft, wanted, request.branch)};
    result.delivery.problems = undo::carry_out(selection.archive(), record);
  }
  if (!result.delivery.has_conflict()) apply_masked(drafted, request, result);
  if (!record.changes.empty() || !record.git.empty())
    result.rewritten.undo_id = record.label.session;
  result.committed = sorter.note_applied();

  // A branch lacks the files that git ignores, so its draft stays.
  const bool is_spent = result.delivery.is_whole() && result.withheld.empty() &&
                        request.branch.empty() && !drafted.has_other_masked &&
                        (selection.paths().empty() || wanted.size() >= drafted.all.size());
  const bool stays = !is_spent || !drafted.occupied;
  stays ? draft.save() : draft.remove();
  draft::keep_delivered(draft, record, stays);
  result.is_whole = result.delivery.is_whole() && result.errors.empty();
}

ApplyResult apply_draft(const Selection& selection, const ApplyRequest& request) {
  if (!request.branch.empty()) draft::require_free_branch(selection.archive(), request.branch);
  Drafted drafted(selection, request.work);
  const ApplyPreview preview{.rows = drafted.rows()};
  selection.require(paths_of(preview.rows));
  if (!request.confirm(preview)) return {};
  ApplyResult result;
  const undo::Changes wanted = choose_changes(drafted, request, result);
  try {
    apply_chosen(drafted, wanted, request, result);
  } catch (const sys::Error& error) {
    result.failure = error;
  }
  return result;
}

}  // namespace

std::vector<Work> pick_to_apply(const Selection& selection) {
  std::vector<Work> picked = selection.pick(selection.word(), {Kind::held, Kind::draft});
  if (picked.empty()) selection.require({});
  return picked;
}

ApplyResult apply_work(const Selection& selection, const ApplyRequest& request) {
  if (!request.branch.empty() && request.work.kind != Kind::draft)
    throw sys::Error("--branch is for a draft, and these changes are held",
                     "apply them without it");
  return (request.work.kind == Kind::draft ? apply_draft : apply_held)(selection, request);
}

}  // namespace jail::changes
