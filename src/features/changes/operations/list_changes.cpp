#include "features/changes/operations/list_changes.h"

#include "features/changes/draft/named_snapshot.h"
#include "features/changes/operations/drafted.h"
#include "features/changes/operations/secret_rows.h"
#include "features/changes/undo/recording.h"
#include "features/changes/undo/reversal.h"

namespace jail::changes {
namespace {

Rows ending_as_users(Rows rows) {
  for (Row& row : rows) row.may_end_as_users = true;
  return rows;
}

Rows rows_in(const Selection& selection, const Work& work, undo::GitChanges& git) {
  const undo::Archive& archive = selection.archive();
  if (work.kind == Kind::held) return rows_of(selection, selection.held(work));
  if (work.kind == Kind::draft) return Drafted(selection, work).rows();
  if (work.kind == Kind::snapshot) {
    const undo::Changes view = view_of(selection, {work});
    return ending_as_users(
        rows_of(selection, selection.narrow(draft::compare_views(archive, {}, view))));
  }
  undo::Record record = selection.record(work);
  if (record.is_run() && record.label.ended == 0) undo::read_changes_so_far(archive, record);
  undo::locate_contents(record.changes);
  git = selection.narrow_git(std::move(record.git));
  std::erase_if(git, [](const undo::GitChange& change) { return !change.is_shown(); });
  Rows rows = rows_of(selection, selection.narrow(std::move(record.changes)));
  if (record.is_from_scans) mark_hidden_rows(selection, record.launch, rows);
  return record.is_from_scans || !record.is_run() ? ending_as_users(std::move(rows)) : rows;
}

}  // namespace

ChangeList list_changes(const Selection& selection, const std::string& against) {
  const auto pick = [&](const std::string& word) {
    return selection.pick(word, {Kind::record, Kind::held, Kind::draft, Kind::snapshot});
  };
  ChangeList list{.picked = pick(selection.word())};
  if (against.empty()) {
    for (const Work& work : list.picked) {
      ChangeSection& section = list.sections.emplace_back(ChangeSection{work});
      section.rows = rows_in(selection, work, section.git);
    }
  } else {
    const undo::Changes other = view_of(selection, pick(against));
    const undo::Changes between =
        draft::compare_views(selection.archive(), other, view_of(selection, list.picked));
    list.sections.push_back(
        {std::nullopt, ending_as_users(rows_of(selection, selection.narrow(between)))});
  }
  std::erase_if(list.sections, [](const ChangeSection& section) {
    return section.rows.empty() && section.git.empty();
  });
  return list;
}

std::vector<Work> list_work(const Selection& selection) {
  return selection.list({Kind::held, Kind::record, Kind::draft, Kind::snapshot});
}

}  // namespace jail::changes
