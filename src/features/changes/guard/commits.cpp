#include "features/changes/guard/commits.h"

#include "git/index.h"
#include "sys/path.h"

namespace jail::changes::guard {

Commits::Commits(const Ledger& ledger, Baseline& baseline)
    : ledger_(ledger),
      baseline_(baseline),
      tips_(ledger.store().read(baseline.tips).value_or("")),
      history_(baseline.rules.project, tips_) {}

const std::set<std::string>& Commits::unreviewed() {
  if (!unreviewed_) {
    // What the user has in the work tree by now, they have accepted.
    unreviewed_ = ledger_.unreviewed();
    const size_t count = unreviewed_->size();
    for (const auto& entry : baseline_.inventory.files) {
      if (count > 0)
        unreviewed_->erase(
            history_.blob_id(ledger_.store().read(entry.second.content).value_or("")));
    }
    if (unreviewed_->size() != count) ledger_.save_unreviewed(*unreviewed_);
  }
  return *unreviewed_;
}

git::History& Commits::history_of(const std::string& work_tree) {
  const std::string& project = baseline_.rules.project;
  if (work_tree == project) return history_;
  if (const auto known = submodules_.find(work_tree); known != submodules_.end())
    return known->second;
  const std::string above = host::work_tree_of(work_tree, project);
  std::set<std::string> pinned = history_of(above).pinned_at(sys::relative_to(work_tree, above));
  std::erase_if(pinned, [&](const std::string& commit) { return unreviewed().contains(commit); });
  return submodules_
      .try_emplace(work_tree, work_tree, sys::join({pinned.begin(), pinned.end()}, "\n"))
      .first->second;
}

bool Commits::had(git::History& history, const std::string& path, const Content& content) {
  const auto text = ledger_.store().read(content);
  const std::string blob = text ? history.blob_id(*text) : "";
  const char* mode =
      !content.is_file() ? "120000" : (content.is_executable() ? "100755" : "100644");
  return !blob.empty() && !unreviewed().contains(blob) && history.had(path, mode, blob);
}

bool Commits::vouch_for(const Change& change) {
  const std::string& project = baseline_.rules.project;
  if (!sys::is_within(change.path, project)) return false;
  const std::string work_tree = host::work_tree_of(change.path, project);
  const std::string path = sys::relative_to(change.path, work_tree);
  git::History& history = history_of(work_tree);
  if (change.after.exists()) return had(history, path, change.after);
  return had(history, path, change.before) && history.head_lacks(path);
}

sys::Strings Commits::note_new_ones() {
  const Rules& rules = baseline_.rules;
  const auto repository = host::repository_of(rules.project);
  if (!repository || git::read_tips(*repository) == tips_) return {};
  const auto changes = history_.new_changes();
  if (!changes)
    throw sys::Error("cannot tell whether the new commits change guarded paths: git failed");

  const host::PatternSet guard = patterns_of(rules.guard, rules.project);
  const host::PatternSet unguard = patterns_of(rules.unguard, rules.project);
  std::set<std::string> paths;
  std::set<std::string> blobs = ledger_.unreviewed();
  const size_t count = blobs.size();
  for (const auto& [name, blob, is_submodule] : *changes) {
    if (is_submodule) blobs.insert(blob);
    const std::string path = sys::join_path(rules.project, name);
    const bool guarded = guard.covers(path, false) || baseline_.inventory.around(path) != nullptr;
    if (!guarded || unguard.covers(path, false)) continue;
    const auto old = baseline_.inventory.files.find(path);
    const auto text = old == baseline_.inventory.files.end()
                          ? std::nullopt
                          : ledger_.store().read(old->second.content);
    // Committing what the host has already is nothing new.
    if (text && git::object_id("blob", *text, blob.size()) == blob) continue;
    paths.insert(path);
    blobs.insert(blob);
  }
  if (blobs.size() != count) ledger_.save_unreviewed(blobs);
  return {paths.begin(), paths.end()};
}

}  // namespace jail::changes::guard
