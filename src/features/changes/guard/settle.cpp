#include "features/changes/guard/settle.h"

#include <algorithm>

#include "features/changes/guard/commits.h"
#include "features/changes/guard/config_exchange.h"
#include "features/changes/guard/git_files.h"
#include "features/changes/guard/room.h"
#include "features/changes/guard/settling.h"
#include "git/skip_work_tree.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::changes::guard {
namespace {

/// What the command has written to its copy.
std::vector<Change> changes_in(const Settling& s, const Shadow& shadow) {
  const host::PatternSet unguard = patterns_of(s.baseline.rules.unguard, s.baseline.rules.project);
  sys::Strings open;
  const auto leave_out = [&](const std::string& path, bool folder) {
    if (sys::contains(shadow.shown_through, path) || is_sample(path)) return true;
    if (unguard.covers(path, folder)) open.push_back(path);
    return unguard.covers(path, folder);
  };
  Files now;
  capture_tree(s.ledger.store(), shadow.copy, shadow.path, shadow.role, leave_out, now);
  for (const auto& path : open) {
    s.attempt(
        [&] { s.ledger.editor().move_tree(sys::rebase(path, shadow.path, shadow.copy), path); });
  }
  std::vector<Change> changes = changes_between(shadow.given, now);
  std::erase_if(changes, [&](Change& change) {
    if (change.after.is_large())
      s.ledger.store().adopt(sys::rebase(change.path, shadow.path, shadow.copy), change.after);
    if (change.role != Role::config)
      return s.ledger.store().capture(change.path).same_as(change.after);
    const auto after = settings_in(s.ledger.store(), change.after);
    if (!after) change.role = Role::plain;
    return !change.after.exists() || after == settings_in(s.ledger.store(), change.before);
  });
  return changes;
}

/// Gives the host a change that the command made to its copy. False if the host has its own.
bool pass_on(const Settling& s, const Change& change) {
  if (!s.ledger.store().capture(change.path).same_as(change.before)) return false;
  return s.attempt([&] {
    s.ledger.editor().put(s.ledger.store(), change.path, change.after);
    prune_empty(sys::parent_of(change.path),
                [&](auto& folder) { return s.baseline.rules.holds(folder); });
    s.accept(change);
  });
}

/// False if what the command wrote to its copies could not be held.
bool review(const Ledger& ledger, Baseline& baseline, Run& run,
            const std::set<std::string>& covered_again, Settlement& result) {
  const Settling s{ledger, baseline, run, result};
  std::vector<Change> in_shadows;
  for (auto& shadow : run.shadows) {
    if (shadow.role == Role::config)
      s.attempt([&] { exchange_config(shadow, ledger, baseline.rules, false); });
    for (auto& change : changes_in(s, shadow)) in_shadows.push_back(std::move(change));
  }
  const Inventory now =
      last_inventory(baseline.rules, ledger.store(), baseline.inventory, baseline.started);
  std::vector<Change> on_host = find_suspects(s, now, covered_again);

  // git's own files are put right before git is asked about the rest.
  const auto in_work_tree = [](const Change& change) {
    return (change.path + "/").find("/.git/") == std::string::npos;
  };
  const auto git_files = std::stable_partition(on_host.begin(), on_host.end(), in_work_tree);
  revert(s, {git_files, on_host.end()});
  on_host.erase(git_files, on_host.end());

  Commits commits(ledger, baseline);
  std::erase_if(on_host, [&](const Change& change) {
    return commits.vouch_for(change) && (s.accept(change), true);
  });
  revert(s, on_host);
  std::erase_if(in_shadows, [&](const Change& change) {
    return in_work_tree(change) && commits.vouch_for(change) && pass_on(s, change);
  });
  const bool held = s.attempt([&] {
    for (const auto& change : in_shadows) require_kept(ledger.store(), change.after, change.path);
    ledger.hold(run, in_shadows);
  });
  s.attempt([&] { result.committed = commits.note_new_ones(); });
  return held;
}

}  // namespace

Settlement settle(const Ledger& ledger, Run run, const std::set<std::string>& covered_again) {
  Settlement result{run.session};
  auto baseline = ledger.baseline();
  const bool done = !baseline || review(ledger, *baseline, run, covered_again, result);
  for (const auto& held : ledger.held()) {
    if (held.session == run.session) result.held = held.changes;
  }
  if (!done) return result;  // The copies stay for a call that finds room.
  ledger.drop_run(run.session);
  if (ledger.has_runs()) {
    if (baseline) ledger.save(*baseline);
    return result;
  }
  try {
    if (baseline) git::skip_work_tree(baseline->rules.project, baseline->skipped_by_git, false);
  } catch (const sys::Error& error) {
    result.problems.push_back(
        sys::format("{}; undo it with git update-index --no-skip-worktree", error.what()));
  }
  ledger.drop_baseline();
  return result;
}

void sweep_git_dirs(const Ledger& ledger, const Run& run) {
  auto baseline = ledger.baseline();
  if (!baseline) return;
  Settlement unused;
  const Settling s{ledger, *baseline, run, unused};
  const Inventory now = git_inventory(baseline->rules, ledger.store(), baseline->inventory);
  std::vector<Change> changes = find_suspects(s, now, {});
  // The rest may be half of something that git is doing, or the user's own, and waits for the exit.
  std::erase_if(changes, [&](const Change& change) {
    const auto* top = baseline->inventory.around(change.path);
    const bool was_missing = top != nullptr && top->second.identity.empty() &&
                             sys::is_within(top->first, baseline->rules.common_dir);
    return !was_missing || !change.after.exists();
  });
  revert(s, changes);
}

}  // namespace jail::changes::guard
