#include "features/tool_server/change_report.h"

#include "features/changes/operations/list_changes.h"
#include "features/changes/operations/patch.h"
#include "features/changes/operations/secret_rows.h"
#include "features/changes/undo/git_rules.h"
#include "features/tool_server/bounded_text.h"
#include "supervisor/session/record.h"
#include "sys/format.h"

namespace jail::tool_server {
namespace {

/// Unlike the user, the client gets nothing of a file that has secrets, not even with placeholders.
std::string patch_for_client(const changes::Selection& selection, const changes::Row& row) {
  if (!selection.secrets().redact(row)) return changes::patch_of(selection, row);
  return sys::format("# {} is {}: it holds secrets, so its content is not shown\n",
                     sys::printable(selection.show(row.path)), row.kind());
}

}  // namespace

Json report_changes(const changes::Selection& selection, bool wants_patch, size_t max_output) {
  constexpr size_t kEntrySize = 64;  // In JSON, without its path.
  const auto session = supervisor::Registry(selection.user()).find(selection.word());
  changes::Rows rows;
  sys::Strings git;
  for (changes::ChangeSection& section : changes::list_changes(selection).sections) {
    std::ranges::move(section.rows, std::back_inserter(rows));
    std::ranges::move(changes::undo::describe_git_changes(section.git), std::back_inserter(git));
  }
  // A record that comes from scans also has what the user did to files that this session hides.
  changes::mark_hidden_rows(selection, {session.options, session.argv}, rows);
  std::erase_if(rows, [&](const changes::Row& row) {
    const bool is_users = row.before.what != "nothing" || row.may_end_as_users;
    const bool is_in_git =
        !changes::undo::git_dir_around(row.path, selection.archive().project()).empty();
    return (row.is_hidden && is_users && !row.masked_syntax) || (is_in_git && !row.guarded);
  });

  Json listed = Json::array();
  BoundedText patch(max_output);
  size_t size = 0;
  for (const changes::Row& row : rows) {
    const std::string path = selection.show(row.path);
    size += path.size() + kEntrySize;
    if (size > max_output) break;
    listed.push_back({{"path", path},
                      {"change", row.kind()},
                      {"folder", row.is_folder()},
                      {"guarded", row.guarded}});
    if (wants_patch && !row.is_folder()) patch.add(patch_for_client(selection, row));
  }
  BoundedText git_summary(max_output);
  git_summary.add(sys::join(git, ", "));
  Json report = {{"changes", listed},
                 {"total", rows.size()},
                 {"cut", listed.size() < rows.size() || patch.is_cut() || git_summary.is_cut()}};
  if (!git.empty()) report["git"] = git_summary.text();
  if (wants_patch) report["patch"] = patch.text();
  return report;
}

}  // namespace jail::tool_server
