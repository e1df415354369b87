// Decides which stashes, reflog entries and index entries go back. See git_planning.h.
#include <algorithm>

#include "features/changes/undo/git_index.h"
#include "features/changes/undo/git_planning.h"
#include "features/changes/undo/git_rewrite.h"
#include "sys/error.h"
#include "sys/path.h"

namespace jail::changes::undo {
namespace {

/// A stash may hold edits from before the session, so it goes only if its files come back.
bool holds_what_is_not_restored(const GitPlanning& planning, const std::string& stash) {
  std::set<std::string> left(planning.files.conflicts.begin(), planning.files.conflicts.end());
  left.insert(planning.files.unrecorded.begin(), planning.files.unrecorded.end());
  for (const WorkTreePlan& tree : planning.work_trees) {
    for (const auto& path : tree.committed) left.insert(sys::join_path(tree.top, path));
  }
  const auto is_covered = [&](const WorkTreePlan& tree) {
    return planning.request.covers(tree.top);
  };
  if (std::ranges::none_of(planning.work_trees, is_covered)) return true;
  if (left.empty()) return false;
  std::set<std::string> paths = paths_between(planning.common_dir, {stash + "^", stash});
  paths.merge(paths_between(planning.common_dir, {"", stash + "^3"}));  // Its untracked files.
  return std::ranges::any_of(paths, [&](const std::string& path) {
    const auto is_left = [&](const WorkTreePlan& tree) {
      return left.contains(sys::join_path(tree.top, path));
    };
    return std::ranges::any_of(planning.work_trees, is_left);
  });
}

std::map<std::string, GitChange> differences_by_path(const std::string& git_dir,
                                                     const CommitRange& range) try {
  std::map<std::string, GitChange> by_path;
  for (const GitChange& change : index_changes_between(git_dir, range.from, range.to))
    by_path[change.name] = change;
  return by_path;
} catch (const sys::Error&) {
  return {};  // git has pruned one of the commits.
}

}  // namespace

void plan_reflogs(GitPlanning& planning) {
  std::map<RefKey, std::multimap<std::string, uint64_t>> present;  // Positions by identity.
  for (auto change = planning.made.rbegin(); change != planning.made.rend(); ++change) {
    // An entry that the session added stays, unless it is a stash: it is true, and keeps the
    // commit.
    const bool was_added = !change->after.empty();
    if (change->kind != GitChange::Kind::reflog || (was_added && !change->is_stash())) continue;
    const RefKey key{change->git_dir, change->name};
    const auto [entries, is_new] = present.try_emplace(key);
    if (is_new) {
      for (const auto& entry : planning.refs.store(key.first).log(key.second))
        entries->second.emplace(git::identity_of_entry(entry.line), entry.position);
    }
    const std::string identity(git::identity_of_entry(change->before + change->after));
    const auto found = entries->second.extract(identity);
    if (found.empty() == was_added) continue;
    if (!change->is_stash() && planning.refs.value(key, planning.targets).empty()) continue;
    const std::string stash = git::new_id_of_entry(change->after);
    if (was_added && holds_what_is_not_restored(planning, stash)) {
      planning.plan.conflicts.push_back({GitConflict::Why::holds_content, key.first, stash});
    } else {
      planning.plan.steps.push_back(change->reversed());
      if (was_added) planning.plan.steps.back().position = found.mapped();
    }
  }
}

void plan_index(GitPlanning& planning, const WorkTreePlan& work_tree) {
  const std::string& git_dir = work_tree.git_dir;
  std::map<std::string, GitChanges> by_path;
  for (const GitChange& change : planning.made) {
    if (change.kind == GitChange::Kind::index && change.git_dir == git_dir &&
        (planning.is_whole() ||
         planning.request.covers(sys::join_path(work_tree.top, change.name))))
      by_path[change.name].push_back(change);
  }
  if (by_path.empty()) return;
  const std::string head = planning.refs.head(git_dir);
  const std::string next_head = planning.refs.head(git_dir, planning.targets);
  // Where a commit that stays has changed a path, its entry follows HEAD and not the old index.
  const auto committed =
      differences_by_path(git_dir, {work_tree.start.value_or(next_head), next_head});
  const auto moved =
      differences_by_path(git_dir, {committed.empty() ? next_head : head, next_head});
  const StagedFiles staged(git_dir);
  for (const auto& [path, changes] : by_path) {
    const git::Staged now = staged.at(path);
    std::optional<git::Staged> target = unwind_changes(changes, now);
    if (const auto kept = committed.find(path); kept != committed.end()) {
      const auto move = moved.find(path);
      const bool follows =
          now == changes.back().after || (move != moved.end() && now == move->second.before);
      target = follows ? kept->second.after : now;
    } else if (const auto move = moved.find(path);
               !target && move != moved.end() && now == move->second.before) {
      target = move->second.after;
    }
    if (!target && planning.request.force) target = changes.front().before;
    if (!target) {
      planning.plan.conflicts.push_back({GitConflict::Why::staged, git_dir, path});
    } else if (*target != now) {
      planning.plan.steps.push_back({GitChange::Kind::index, git_dir, path, now, *target});
    }
  }
}

}  // namespace jail::changes::undo
