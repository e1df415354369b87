#include "features/changes/operations/apply.h"

#include <algorithm>

#include "features/changes/guard/review.h"
#include "features/changes/operations/drafted.h"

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
  undo::Changes chosen = drafted.sorted.plain;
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
      std::erase_if(chosen, [&](const undo::Change& part) { return part.path == change.path; });
      chosen.push_back(change);
    } else {
      result.withheld.push_back(change.path);
    }
  }
  undo::sort_by_path(chosen);
  return chosen;
}

void apply_chosen(Drafted& drafted, const undo::Changes& wanted, const ApplyRequest& request,
                  ApplyResult& result) {
  const Selection& selection = drafted.selection;
  draft::Draft& draft = drafted.draft;
  draft::Flags flags(selection.archive(), draft.state().guarding, drafted.all);
  result.gaps = undo::plan_rewrite(selection.archive(), draft.state().roots, wanted,
                                   draft.state().created, request.force);
  undo::Record record{.draft = request.work.word(),
                      .roots = draft.state().roots,
                      .changes = std::exchange(result.gaps.steps, {})};
  result.rewritten = rewrite(selection, record, "apply");
  result.committed = flags.note_applied();

  std::erase_if(record.changes,
                [&](const auto& change) { return drafted.sorted.merged.contains(change.path); });
  draft.agree_on(record.changes, true);
  const bool is_whole = is_complete(result.gaps) && result.rewritten.problems.empty();
  const bool is_spent = is_whole && result.withheld.empty() &&
                        (selection.paths().empty() || wanted.size() >= drafted.all.size());
  if (is_spent && draft.occupy()) {
    draft.remove();
  } else {
    draft.save();
  }
  result.is_whole = is_whole;
}

ApplyResult apply_draft(const Selection& selection, const ApplyRequest& request) {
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
  return (request.work.kind == Kind::draft ? apply_draft : apply_held)(selection, request);
}

}  // namespace jail::changes
