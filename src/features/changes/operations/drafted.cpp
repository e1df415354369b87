#include "features/changes/operations/drafted.h"

#include "features/changes/draft/masked_layers.h"
#include "features/changes/draft/named_snapshot.h"
#include "features/changes/hidden_files.h"
#include "sys/path.h"

namespace jail::changes {

Drafted::Drafted(const Selection& chosen, const Work& work)
    : selection(chosen), draft(chosen.archive(), work.label.name) {
  if (draft.is_new())
    throw sys::Error("the draft " + work.label.name + " no longer exists",
                     "list the drafts with: jail changes --all");
  occupied = draft.occupy();
  draft.refresh();
  all = draft.changes();
  masked = draft::take_masked(draft, all);
  has_other_masked = std::erase_if(masked, [&](const undo::Change& change) {
                       return !selection.covers(change.path);
                     }) > 0;
  const draft::Sorter sorter(selection.archive(), draft.state().guarding, all, draft.state().roots);
  sorted = sorter.sort(selection.narrow(all));
  named = sorter.named(sorted.guarded, selection.paths());
}

Rows Drafted::rows() const {
  Rows rows = rows_of(selection, sorted.plain);
  for (auto& row : rows_of(selection, sorted.guarded, true)) rows.push_back(std::move(row));
  for (const undo::Change& change : masked) rows.push_back(masked_row(change));
  return rows;
}

Row Drafted::masked_row(const undo::Change& change) const {
  Row row = rows_of(selection, {change}, true).front();
  const guard::Masking masking = draft::masked_change_of(draft, change).masking;
  row.keys = guard::describe_losses(masking, row.before.text(), row.after.text());
  row.masked_syntax = masking.syntax;
  return row;
}

undo::Changes view_of(const Selection& selection, const std::vector<Work>& picked) {
  using draft::NamedSnapshot;
  const undo::Archive& archive = selection.archive();
  for (const Work& work : picked) {
    if (work.kind == Kind::snapshot) {
      auto snapshot = archive.load<NamedSnapshot>(NamedSnapshot::file_of(work.label.name)).value();
      snapshot.rules.hidden = hidden_from(selection.archive(), snapshot.launch);
      return draft::view_of(archive, snapshot,
                            selection.observer().begin_step("reading the project"));
    }
    if (work.kind != Kind::draft) continue;
    draft::Draft draft(archive, work.label.name);
    return draft::view_of(draft);
  }
  return {};
}

}  // namespace jail::changes
