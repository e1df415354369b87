#include "features/changes/guard/recovery.h"

#include <fcntl.h>
#include <sys/file.h>

#include "features/changes/guard/format1.h"
#include "features/changes/guard/hidden_marks.h"
#include "features/changes/guard/shadows.h"
#include "host/state.h"
#include "sys/files.h"

namespace jail::changes::guard {
namespace {

Settlement settle_killed(RunFolder& run, const host::Project& project) {
  Settlement result{.skip = run.run().guarding.skip};
  const std::string& pending = run.run().pending;
  if (!pending.empty() && sys::stat_at(AT_FDCWD, pending)) run.editor().put(pending, {});
  Judge judge(run.user(), project, run.run().guarding, "");
  for (const auto& root : run.run().roots) judge.rules().add_root(root);
  const Recorder unrecorded = [](auto&, bool, auto& change) { change(); };
  const auto view =
      run.run().is_in_place
          ? make_in_place_view(run, result.problems)
          : make_mounted_view(run, judge.rules(), {}, own_configs(project), unrecorded, nullptr);
  Shadows shadows(run, judge, *view, unrecorded, result.problems);
  shadows.load();
  result.held = shadows.finish();
  return result;
}

/// A kill can come between a run's folder and its record, on the way in or out.
void remove_empty_runs(const host::User& user, const std::string& project) {
  if (sys::list_directory(AT_FDCWD, host::project_state(user, project) + "/runs").empty()) return;
  const Ledger ledger(user, project);
  const sys::Fd runs = sys::open_at(ledger.folder(), "runs", O_PATH);
  for (const auto& entry : sys::list_directory(runs.get())) {
    const sys::Fd folder = sys::try_open(runs.get(), entry.name, O_RDONLY);
    if (folder && !read_record<Run>(folder.get(), "run.json") &&
        !format1::baseline_of(user, project) && ::flock(folder.get(), LOCK_EX | LOCK_NB) == 0)
      sys::remove_tree(runs.get(), entry.name);
  }
}

}  // namespace

std::vector<Settlement> recover(const host::User& user, const host::Project& project) {
  const std::string& root = project.root.real;
  format1::migrate_killed_runs(user, project);
  std::vector<Settlement> settled;
  for (RunFolder& run : RunFolder::all(user, root)) {
    if (run.take_over()) settled.push_back(settle_killed(run, project));
  }
  remove_empty_runs(user, root);

  Settlement rest;
  try {
    Commits::recover(user, project, rest);
    unmark_hidden(user, root);
  } catch (const sys::Error& error) {
    rest.problems.emplace_back(error.what());
  }
  if (!rest.committed.empty() || !rest.staged.empty() || !rest.problems.empty())
    settled.push_back(std::move(rest));
  return settled;
}

}  // namespace jail::changes::guard
