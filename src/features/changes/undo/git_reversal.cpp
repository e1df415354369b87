#include "features/changes/undo/git_reversal.h"

#include <fcntl.h>

#include <algorithm>

#include "features/changes/undo/git_planning.h"
#include "sys/append.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::changes::undo {
namespace {

/// True if the undo first puts back a file that holds what `change` changed, as after `rm -rf
/// .git`.
bool awaits_its_file(const GitChange& change, const Changes& steps) {
  const auto is_restored = [&](const std::string& name) {
    const Change* step = find(steps, sys::join_path(change.git_dir, name));
    return step != nullptr && step->after.exists();
  };
  if (change.kind == GitChange::Kind::checkout || change.kind == GitChange::Kind::commit)
    return false;
  if (is_restored("HEAD") && !sys::stat_at(AT_FDCWD, change.git_dir + "/HEAD")) return true;
  switch (change.kind) {
    case GitChange::Kind::index:
      return is_restored("index");
    case GitChange::Kind::reflog:
      return is_restored("logs/" + change.name) || is_restored("reftable/tables.list");
    case GitChange::Kind::ref:
      return is_restored(change.name) || is_restored("packed-refs") ||
             is_restored("reftable/tables.list");
    default:
      return false;
  }
}

/// Such changes cannot be compared with the repository yet, so make_git_changes() checks them.
void reverse_those_awaiting_files(GitPlanning& planning) {
  GitChanges steps;
  std::erase_if(planning.made, [&](const GitChange& change) {
    if (!awaits_its_file(change, planning.files.steps)) return false;
    if (change.kind != GitChange::Kind::reflog || change.is_stash() || change.after.empty())
      steps.push_back(change.reversed());
    return true;
  });
  planning.plan.steps.assign(steps.rbegin(), steps.rend());
}

/// All but the work trees that the undo removes.
std::vector<WorkTreePlan> work_trees_of(const GitPlanning& planning) {
  std::vector<WorkTreePlan> trees;
  for (const auto& git_dir : git_dirs_of(planning.common_dir)) {
    const Change* step = find(planning.files.steps, git_dir + "/HEAD");
    if (step != nullptr && !step->after.exists()) continue;
    WorkTreePlan& tree = trees.emplace_back(WorkTreePlan{git_dir, work_tree_of_git_dir(git_dir)});
    for (const GitChange& change : planning.made) {
      if (change.kind != GitChange::Kind::checkout || change.git_dir != git_dir) continue;
      if (!tree.start) tree.start = change.before;
      if (change.before != change.after) tree.moves.push_back({change.before, change.after});
    }
  }
  return trees;
}

void plan_repository(GitPlanning& planning) {
  GitChanges unchecked;
  planning.work_trees = work_trees_of(planning);
  if (planning.is_whole()) {
    reverse_those_awaiting_files(planning);
    unchecked = std::exchange(planning.plan.steps, {});
  }
  if (sys::stat_at(AT_FDCWD, planning.common_dir + "/HEAD")) {
    if (planning.is_whole()) {
      plan_refs(planning);
      // An undo or an apply moves refs to commits that a run made, so the question does not arise.
      if (planning.request.is_run) plan_rescues(planning);
      for (WorkTreePlan& tree : planning.work_trees) {
        if (planning.request.force) tree.committed.clear();
      }
      plan_reflogs(planning);
    }
    for (const WorkTreePlan& tree : planning.work_trees) {
      plan_index(planning, tree);
      // After a crash, make_git_changes() could not tell where HEAD was.
      GitChange move{GitChange::Kind::checkout, tree.git_dir, "HEAD",
                     planning.refs.head(tree.git_dir),
                     planning.refs.head(tree.git_dir, planning.targets)};
      if (move.before != move.after) planning.plan.steps.push_back(std::move(move));
    }
  }
  sys::append(planning.plan.steps, unchecked);
}

/// Takes the files out of the plan, with the folders that are made or removed only for them.
/// Returns those that it had.
sys::Strings leave_files(const std::set<std::string>& paths, Rewrite& files) {
  std::set<std::string> left;
  const auto leave = [&](const std::string& path) {
    if (paths.contains(path)) left.insert(path);
    return paths.contains(path);
  };
  std::erase_if(files.conflicts, leave);
  std::erase_if(files.steps, [&](const Change& step) { return leave(step.path); });
  const auto add_folders = [](std::string path, std::set<std::string>& folders) {
    do {
      path = sys::parent_of(path);
    } while (folders.insert(path).second && path != "/");
  };
  std::set<std::string> around_left;
  std::set<std::string> needed;
  for (const auto& path : left) add_folders(path, around_left);
  for (const Change& step : files.steps) {
    if (step.after.exists() && !around_left.contains(step.path)) add_folders(step.path, needed);
  }
  std::erase_if(files.steps, [&](const Change& step) {
    return around_left.contains(step.path) && !needed.contains(step.path) &&
           step.before.is_folder() != step.after.is_folder();
  });
  return {left.begin(), left.end()};
}

}  // namespace

GitChanges GitReversal::all_steps() const {
  GitChanges all = rescues;
  sys::append(all, steps);
  sys::append(all, reverts);
  return all;
}

GitReversal plan_git_reversal(const GitUndoRequest& request, Rewrite& files) {
  std::map<std::string, GitChanges> by_git_dir;
  for (const GitChange& change : request.made) by_git_dir[change.git_dir].push_back(change);
  std::map<std::string, GitChanges> by_repository;
  for (const auto& [git_dir, made] : by_git_dir)
    sys::append(by_repository[common_dir_of(git_dir)], made);
  GitReversal whole;
  std::set<std::string> committed;
  for (auto& [common_dir, made] : by_repository) {
    GitPlanning planning{request, files, common_dir, std::move(made)};
    plan_repository(planning);
    sys::append(whole.steps, planning.plan.steps);
    sys::append(whole.reverts, planning.plan.reverts);
    sys::append(whole.rescues, planning.plan.rescues);
    sys::append(whole.conflicts, planning.plan.conflicts);
    sys::append(whole.holders, planning.plan.holders);
    for (const WorkTreePlan& tree : planning.work_trees) {
      for (const auto& path : tree.committed) committed.insert(sys::join_path(tree.top, path));
    }
  }
  if (!committed.empty()) whole.committed = leave_files(committed, files);
  return whole;
}

}  // namespace jail::changes::undo
