#include "features/changes/operations/git_changes.h"

#include "features/changes/undo/git_dirs.h"
#include "sys/format.h"

namespace jail::changes {

undo::GitChanges git_changes_in(const Selection& selection, const undo::Record& record) {
  return undo::narrow_git_changes(record.git,
                                  [&](const std::string& path) { return selection.covers(path); });
}

void require_changes(const Selection& selection, sys::Strings files, const undo::GitChanges& git) {
  if (selection.paths().empty()) return;
  for (auto& path : undo::paths_of_git_changes(git)) files.push_back(std::move(path));
  selection.require(files);
}

undo::GitReversal plan_git_undo(const Selection& selection, const undo::Record& record, bool force,
                                bool revert, undo::Rewrite& files) {
  const std::string message =
      sys::format("Revert the commits of jail session {} ({})", record.label.session,
                  sys::printable(record.label.command));
  return undo::plan_git_reversal(
      {.made = record.git,
       .is_run = record.is_run(),
       .force = force,
       .revert_message = revert ? message : "",
       .covers = [&](const std::string& path) { return selection.covers(path); }},
      files);
}

}  // namespace jail::changes
