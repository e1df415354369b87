#include "features/changes/operations/drafted.h"

#include "features/changes/draft/named_snapshot.h"
#include "sys/path.h"

namespace jail::changes {

Drafted::Drafted(const Selection& chosen, const Work& work)
    : selection(chosen), draft(chosen.archive(), work.label.name) {
  if (draft.is_new()) throw sys::Error("the draft " + work.label.name + " is gone");
  draft.refresh();
  all = draft.changes();
  const draft::Flags flags(selection.archive(), draft.state().guarding, all, draft.state().roots);
  sorted = flags.sort(selection.narrow(all));
  named = flags.named(sorted.guarded, selection.paths());
}

Rows Drafted::rows() const {
  Rows rows = rows_of(selection, sorted.plain);
  for (auto& row : rows_of(selection, sorted.guarded, true)) rows.push_back(std::move(row));
  return rows;
}

undo::Changes view_of(const Selection& selection, const std::vector<Work>& picked) {
  using draft::NamedSnapshot;
  const undo::Archive& archive = selection.archive();
  for (const Work& work : picked) {
    if (work.kind == Kind::baseline) {
      return draft::view_of(
          archive, archive.load<NamedSnapshot>(NamedSnapshot::file_of(work.label.name)).value(),
          selection.observer().begin_step("reading the project"));
    }
    if (work.kind != Kind::draft) continue;
    draft::Draft draft(archive, work.label.name);
    return draft::view_of(draft);
  }
  return {};
}

}  // namespace jail::changes
