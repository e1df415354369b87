// Decides which refs go back, which stay, and which get a revert commit. See git_planning.h.
#include <algorithm>
#include <span>

#include "features/changes/undo/git_planning.h"

namespace jail::changes::undo {
namespace {

class RefPlanner {
  using Why = GitConflict::Why;

 public:
  explicit RefPlanner(GitPlanning& planning) : planning_(planning), refs_(planning.refs) {
    for (const GitChange& change : planning.made) {
      const RefKey key{change.git_dir, change.name};
      if (change.kind == GitChange::Kind::ref) changes_[key].push_back(change);
      if (change.kind == GitChange::Kind::reflog && !change.after.empty())
        logged_[key].push_back(change.after);
    }
  }

  void run() {
    for (const auto& [key, changes] : changes_) consider(key, changes);
    const auto holds_back = [&](const WorkTreePlan& tree) { return hold_back_refs_of(tree); };
    while (std::ranges::any_of(planning_.work_trees, holds_back)) {
    }
    for (WorkTreePlan& tree : planning_.work_trees) find_what_stays_in(tree);
    for (const auto& [key, value] : planning_.targets)
      planning_.plan.steps.push_back(step_to(key, value));
    for (auto& [key, conflict] : conflicts_) {
      if (!revert(key, conflict.ranges)) planning_.plan.conflicts.push_back(std::move(conflict));
    }
  }

 private:
  GitChange step_to(const RefKey& key, const std::string& value) {
    return {GitChange::Kind::ref, key.first, key.second, refs_.value(key), value};
  }

  void consider(const RefKey& key, const GitChanges& changes) {
    const std::string now = refs_.value(key);
    const auto target = unwind_changes(changes, now);
    if (target == now) return;
    if (!target) {
      // A later deletion or fetch has left nothing of the session's.
      if (now.empty() || key.second.starts_with("refs/remotes/")) return;
      const auto ranges = ranges_of(key);
      const bool is_built_on = !ranges.empty() && is_ancestor(key.first, ranges.back().to, now);
      leave(key, is_built_on ? Why::built_on : Why::moved).ranges = ranges;
    } else if (target->empty() && has_others_entries(key)) {
      leave(key, Why::used);
    } else {
      planning_.targets[key] = *target;
    }
  }

  GitConflict& leave(const RefKey& key, Why why) {
    planning_.targets.erase(key);
    const auto changes = changes_.find(key);
    return conflicts_[key] = {why, key.first, key.second,
                              changes == changes_.end() ? "" : changes->second.front().before};
  }

  /// git deletes a ref's reflog with the ref.
  bool has_others_entries(const RefKey& key) {
    std::set<std::string_view> own;
    for (const auto& line : logged_[key]) own.insert(git::identity_of_entry(line));
    return std::ranges::any_of(refs_.store(key.first).log(key.second), [&](const auto& entry) {
      return !own.contains(git::identity_of_entry(entry.line)) &&
             !git::message_of_entry(entry.line).starts_with("jail ");
    });
  }

  /// The session's moves of a branch or of a detached HEAD.
  std::vector<CommitRange> ranges_of(const RefKey& key) {
    std::vector<CommitRange> ranges;
    if (key.second != "HEAD" && !key.second.starts_with("refs/heads/")) return ranges;
    for (const GitChange& change : changes_.at(key)) {
      CommitRange range{change.before, change.after};
      if (range.from.empty()) {
        // A new branch's first entry tells where it started, unless that is a root commit.
        const sys::Strings& log = logged_[key];
        if (log.empty()) continue;
        if (!git::message_of_entry(log[0]).starts_with("commit (initial)"))
          range.from = git::new_id_of_entry(log[0]);
      }
      if (range.from != range.to && git::is_object_id(range.to) &&
          !range.from.starts_with(git::kSymbolic))
        ranges.push_back(std::move(range));
    }
    return ranges;
  }

  /// The branch that the work tree is on, or its HEAD if that is detached.
  RefKey branch_of(const WorkTreePlan& tree, const RefValues& instead) {
    const RefKey head{tree.git_dir, "HEAD"};
    const std::string value = refs_.value(head, instead);
    return value.starts_with(git::kSymbolic)
               ? ref_key(tree.git_dir, value.substr(git::kSymbolic.size()))
               : head;
  }

  /// The moves that the work tree's HEAD will still reflect.
  std::span<const CommitRange> lasting_moves(const WorkTreePlan& tree) {
    const std::string head = refs_.head(tree.git_dir, planning_.targets);
    return {tree.moves.begin(), std::ranges::find(tree.moves, head, &CommitRange::from)};
  }

  /// True unless the work tree's HEAD stays, or goes back only over moves of the session's.
  bool would_stray(const WorkTreePlan& tree) {
    const std::string target = refs_.head(tree.git_dir, planning_.targets);
    std::string head = refs_.head(tree.git_dir);
    for (auto move = tree.moves.rbegin(); move != tree.moves.rend() && head != target; ++move) {
      if (head == move->to) head = move->from;
    }
    return head != target;
  }

  /// A work tree's HEAD may only go back along the session's own moves, since its files do, and
  /// not to a branch that another work tree has taken. True if that rules out a target.
  bool hold_back_refs_of(const WorkTreePlan& tree) {
    const RefValues& targets = planning_.targets;
    const RefKey head{tree.git_dir, "HEAD"};
    const RefKey branch = branch_of(tree, targets);
    const bool is_taken = std::ranges::any_of(planning_.work_trees, [&](const WorkTreePlan& other) {
      return &other != &tree && !other.top.empty() && branch_of(other, targets) == branch;
    });
    if (tree.top.empty() || !(would_stray(tree) || (is_taken && targets.contains(head))))
      return false;
    const RefKey& culprit = targets.contains(head) ? head : branch;
    if (!targets.contains(culprit)) return false;
    if (culprit == head && conflicts_.contains(branch_of(tree, {}))) {
      planning_.targets.erase(head);  // The branch's conflict is the one to tell of.
    } else {
      leave(culprit, Why::checked_out);
    }
    return true;
  }

  void find_what_stays_in(WorkTreePlan& tree) {
    for (const CommitRange& move : lasting_moves(tree))
      tree.committed.merge(paths_between(tree.git_dir, move));
    const RefKey branch = branch_of(tree, planning_.targets);
    if (tree.committed.empty() || changes_.contains(branch)) return;
    // The user has gone on from the session's commits on a branch of their own.
    const std::string tip = refs_.value(branch);
    for (const auto& changed : changes_) {
      auto ranges = ranges_of(changed.first);
      if (ranges.empty() || !is_ancestor(tree.git_dir, ranges.back().to, tip)) continue;
      leave(branch, Why::built_on).ranges = std::move(ranges);
      return;
    }
  }

  /// True if undoing the session's changes to files gives the work tree what the revert has.
  static bool files_can_follow(const WorkTreePlan& tree, const std::string& base,
                               const std::set<std::string>& paths) {
    if (tree.moves.empty()) return paths.empty();
    const auto switched = paths_between(tree.git_dir, {tree.moves.front().from, base});
    return std::ranges::all_of(paths, [&](const std::string& path) {
      return tree.committed.contains(path) && !switched.contains(path);
    });
  }

  bool revert(const RefKey& key, const std::vector<CommitRange>& ranges) {
    const std::string& message = planning_.request.revert_message;
    const std::string tip = refs_.value(key);
    if (message.empty() || ranges.empty() || !git::is_object_id(tip)) return false;
    const auto commit = write_revert_commit(key.first, tip, ranges, message);
    if (!commit) return false;
    const auto paths = paths_between(key.first, {tip, *commit});
    std::vector<WorkTreePlan*> trees;
    for (WorkTreePlan& tree : planning_.work_trees) {
      if (tree.top.empty() || branch_of(tree, planning_.targets) != key) continue;
      if (!files_can_follow(tree, ranges.front().from, paths)) return false;
      trees.push_back(&tree);
    }
    for (WorkTreePlan* tree : trees)
      std::erase_if(tree->committed, [&](const auto& path) { return paths.contains(path); });
    if (*commit == tip) return true;
    planning_.targets[key] = *commit;
    planning_.plan.reverts.push_back(step_to(key, *commit));
    return true;
  }

  GitPlanning& planning_;
  RefReader& refs_;
  std::map<RefKey, GitChanges> changes_;
  std::map<RefKey, sys::Strings> logged_;  // The reflog entries that the session added.
  std::map<RefKey, GitConflict> conflicts_;
};

}  // namespace

std::optional<std::string> unwind_changes(const GitChanges& changes, std::string now) {
  if (now == changes.front().before) return now;
  for (auto change = changes.rbegin(); change != changes.rend(); ++change) {
    if (now != change->after && now != change->before) return {};
    now = change->before;
  }
  return now;
}

void plan_refs(GitPlanning& planning) { RefPlanner(planning).run(); }

}  // namespace jail::changes::undo
