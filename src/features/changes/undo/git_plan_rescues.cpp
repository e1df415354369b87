// Keeps others' commits on a branch when the only ref that leads to them goes back, as when a run
// has merged a branch that the user has deleted since. See git_planning.h.
#include <algorithm>

#include "features/changes/undo/git_planning.h"
#include "sys/error.h"

namespace jail::changes::undo {
namespace {

constexpr size_t kMaxCommitsLookedFor = 200;

/// A commit that git had already is not written again, so the reflog counts too.
std::set<std::string> commits_made_in(const GitChanges& made) {
  std::set<std::string> ids;
  for (const GitChange& change : made) {
    if (change.kind == GitChange::Kind::commit) ids.insert(change.after);
    if (change.kind == GitChange::Kind::reflog &&
        git::message_of_entry(change.after).starts_with("commit"))
      ids.insert(git::new_id_of_entry(change.after));
  }
  return ids;
}

/// What came from another repository can be fetched again.
sys::Strings fetched_tips(const GitChanges& made) {
  sys::Strings tips;
  sys::Strings tags;
  for (const GitChange& change : made) {
    if (change.kind == GitChange::Kind::ref) {
      if (change.name.starts_with("refs/remotes/")) tips.push_back(change.after);
      if (change.name.starts_with("refs/tags/")) tags.push_back(change.after);
    } else if (change.kind == GitChange::Kind::reflog) {
      const std::string_view message = git::message_of_entry(change.after);
      if (message.starts_with("fetch") || message.starts_with("pull"))
        tips.push_back(git::new_id_of_entry(change.after));
    }
  }
  if (!tips.empty()) tips.insert(tips.end(), tags.begin(), tags.end());
  return tips;
}

/// The values that the repository's refs will have, and those that were fetched.
sys::Strings lasting_tips(GitPlanning& planning) {
  sys::Strings tips = fetched_tips(planning.made);
  for (const auto& target : planning.targets) tips.push_back(target.second);
  for (const WorkTreePlan& tree : planning.work_trees) {
    for (const auto& [name, value] : planning.refs.store(tree.git_dir).all()) {
      const bool is_lasting = name == "HEAD" || (name.starts_with("refs/") && name != git::kStash);
      if (is_lasting && !planning.targets.contains({tree.git_dir, name})) tips.push_back(value);
    }
  }
  std::erase_if(tips, [](const std::string& value) { return !git::is_object_id(value); });
  return tips;
}

/// Names the refs, other than the session's, that lead to the last commit that it made on a branch.
void find_holders(GitPlanning& planning, const sys::Strings& old_tips,
                  const std::set<std::string>& own) {
  sys::Strings commits;
  for (const auto& tip : old_tips) {
    if (own.contains(tip) && commits.size() < kMaxCommitsLookedFor) commits.push_back(tip);
  }
  for (auto& name : refs_containing(planning.common_dir, commits)) {
    const RefKey key{planning.common_dir, name};
    if (!planning.targets.contains(key) && !planning.refs.value(key).starts_with(git::kSymbolic) &&
        std::ranges::count(planning.plan.conflicts, name, &GitConflict::name) == 0)
      planning.plan.holders.push_back(std::move(name));
  }
}

}  // namespace

void plan_rescues(GitPlanning& planning) {
  sys::Strings old_tips;
  for (const GitChange& step : planning.plan.steps) {
    if (step.kind == GitChange::Kind::ref && git::is_object_id(step.before))
      old_tips.push_back(step.before);
  }
  if (old_tips.empty()) return;
  auto lost = commits_only_in(planning.common_dir, old_tips, lasting_tips(planning));
  if (!lost) {
    throw sys::Error("git cannot list the commits to take back in " + planning.common_dir,
                     "check the repository: git fsck    undo only files: jail undo -- PATH");
  }
  const std::set<std::string> own = commits_made_in(planning.made);
  std::erase_if(*lost, [&](const auto& commit) { return own.contains(commit.first); });
  std::set<std::string> parents;
  for (const auto& commit : *lost) parents.insert(commit.second.begin(), commit.second.end());
  for (const auto& commit : *lost) {
    if (parents.contains(commit.first)) continue;
    planning.plan.rescues.push_back({GitChange::Kind::ref, planning.common_dir,
                                     "refs/heads/jail-kept-" + commit.first.substr(0, 12), "",
                                     commit.first});
  }
  find_holders(planning, old_tips, own);
}

}  // namespace jail::changes::undo
