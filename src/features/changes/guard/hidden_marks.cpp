#include "features/changes/guard/hidden_marks.h"

#include <fcntl.h>

#include "git/index.h"
#include "git/skip_work_tree.h"
#include "host/state.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::changes::guard {
namespace {

/// Paths from the project's root, each ended by a NUL.
constexpr const char* kMarked = "skip-worktree";

}  // namespace

void mark_hidden(RunFolder& run, const sys::Strings& hidden) {
  if (git::tracked_at(run.project(), hidden).empty()) return;
  run.open();
  const Ledger ledger(run.user(), run.project());
  sys::Strings unmarked;
  for (const auto& [path, entry] : git::tracked_at(run.project(), hidden)) {
    if (!entry.skips_work_tree) unmarked.push_back(path);
  }
  note_marked(ledger, unmarked);
  git::skip_work_tree(run.project(), unmarked, true);
}

void note_marked(const Ledger& ledger, const sys::Strings& paths) {
  if (paths.empty()) return;
  std::string text = sys::read_file_at(ledger.folder(), kMarked).value_or("");
  for (const auto& path : paths) {
    if (sys::is_within(path, ledger.project()))
      text += sys::relative_to(path, ledger.project()) + '\0';
  }
  sys::replace_file(ledger.folder(), kMarked, text);
}

void unmark_hidden(const host::User& user, const std::string& project) {
  if (!sys::stat_at(AT_FDCWD, sys::join_path(host::project_state(user, project), kMarked))) return;
  const Ledger ledger(user, project);
  if (!sys::list_directory(ledger.folder(), "runs").empty()) return;
  sys::Strings paths = sys::split(sys::read_file_at(ledger.folder(), kMarked).value_or(""), '\0');
  for (auto& path : paths) path = sys::join_path(project, path);
  const std::shared_ptr<void> forget(nullptr,
                                     [&](void*) { ::unlinkat(ledger.folder(), kMarked, 0); });
  try {
    git::skip_work_tree(project, paths, false);
  } catch (const sys::Error& error) {
    throw sys::Error(
        sys::format("{}; undo it with git update-index --no-skip-worktree", error.what()));
  }
}

}  // namespace jail::changes::guard
