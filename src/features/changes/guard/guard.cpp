#include "features/changes/guard/guard.h"

#include <fcntl.h>

#include <algorithm>
#include <utility>

#include "features/changes/guard/config_exchange.h"
#include "features/changes/guard/git_files.h"
#include "features/changes/guard/room.h"
#include "git/index.h"
#include "git/keys.h"
#include "git/skip_work_tree.h"
#include "host/state.h"
#include "plan/launch_spec.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::changes::guard {
namespace {

constexpr const char* kConfigsInside = "/run/jail/repositories";

policy::Origin origin() { return {"the guard"}; }

bool is_hidden(const plan::Facts& facts, const std::string& path) {
  return std::any_of(facts.hidden.begin(), facts.hidden.end(),
                     [&](auto& hidden) { return sys::is_within(path, hidden.value.real); });
}

Baseline take_baseline(const Ledger& ledger, const Rules& rules) {
  Baseline baseline{.rules = rules, .started = file_clock()};
  baseline.inventory = first_inventory(rules, ledger.store(), ledger.user());
  for (const auto& [path, file] : baseline.inventory.files)
    require_kept(ledger.store(), file.content, path);
  if (!rules.common_dir.empty())
    baseline.tips = ledger.store().save(git::read_tips({rules.git_dir, rules.common_dir}));
  return baseline;
}

/// A run that joins may guard more. What the others guard already, they may have planted.
bool add_patterns(Baseline& baseline, const Ledger& ledger, Rules rules) {
  std::erase_if(rules.guard,
                [&](const auto& pattern) { return sys::contains(baseline.rules.guard, pattern); });
  if (rules.guard.empty()) return false;
  const host::PatternSet added = patterns_of(rules.guard, rules.project);
  const host::PatternSet old = patterns_of(baseline.rules.guard, rules.project);
  const Inventory more = first_inventory(rules, ledger.store(), ledger.user());
  for (auto [path, guarded] : more.guarded) {
    if (!added.covers(path, true) || old.covers(path, true) ||
        baseline.inventory.around(path) != nullptr)
      continue;
    baseline.inventory.guarded[path] = guarded;
    for (const auto& file : more.files) {
      if (!sys::is_within(file.first, path)) continue;
      require_kept(ledger.store(), file.second.content, file.first);
      baseline.inventory.files.insert(file);
    }
  }
  baseline.rules.guard.insert(baseline.rules.guard.end(), rules.guard.begin(), rules.guard.end());
  return true;
}

/// A change to a blocked path passes for the user's own, unless the path has been replaced. So for
/// a run that blocks nothing they all count as replaced, and other runs still block them.
void expect_changes(Baseline& baseline) {
  for (auto& [path, guarded] : baseline.inventory.guarded) {
    if (guarded.blocked && !guarded.identity.empty()) guarded.identity = "open";
  }
}

/// git would fail on a tracked file that it cannot read, and with it `git add -A` and `git stash`.
sys::Strings tracked_and_hidden(const plan::Facts& facts, const std::string& project) {
  sys::Strings hidden;
  for (const auto& entry : facts.hidden) {
    if (sys::is_within(entry.value.real, project)) hidden.push_back(entry.value.real);
  }
  sys::Strings tracked;
  for (const auto& [path, entry] : git::tracked_at(project, hidden)) {
    if (!entry.skips_work_tree) tracked.push_back(path);
  }
  return tracked;
}

}  // namespace

Guard::Guard(const plan::Plan& plan, plan::Additions& additions)
    : user_(plan.user),
      rules_(Rules::of(*plan.project, Guarding::of(plan.total.filesystem),
                       !plan.policy.agent.empty())),
      run_{plan.session, sys::name_of(plan.request.argv.front())} {
  const plan::Facts& facts = plan.facts;
  const Ledger ledger(user_, rules_.project);
  auto baseline = ledger.baseline();
  const bool changed = !baseline || add_patterns(*baseline, ledger, rules_);
  if (!baseline) baseline = take_baseline(ledger, rules_);
  const bool writes_project = plan.policy.project_mode.value == policy::ProjectMode::write;
  const bool blocks = plan.backend->can().mounts;
  if (!blocks) expect_changes(*baseline);
  const sys::Strings to_skip =
      writes_project && blocks ? tracked_and_hidden(facts, rules_.project) : sys::Strings();
  baseline->skipped_by_git.insert(baseline->skipped_by_git.end(), to_skip.begin(), to_skip.end());
  if (changed || !blocks || !to_skip.empty()) ledger.save(*baseline);

  live_ = ledger.open_run(run_.session);
  try {
    git::skip_work_tree(rules_.project, to_skip, true);
    block(ledger, *baseline, writes_project, blocks, facts, additions);
    ledger.save(run_);
  } catch (const sys::Error&) {
    settle(ledger, {run_.session}, {});
    throw;
  }
  stamp_ = stamp();
}

void Guard::block(const Ledger& ledger, const Baseline& baseline, bool writes_project,
                  bool has_mounts, const plan::Facts& facts, plan::Additions& additions) {
  for (const auto& [path, guarded] : baseline.inventory.guarded) {
    const auto writes_it = [this, &top = path](const host::Grant& grant) {
      return grant.access == host::Access::write &&
             grant.path.real.size() > rules_.project.size() && sys::is_within(top, grant.path.real);
    };
    if (!writes_project && std::none_of(facts.grants.begin(), facts.grants.end(), writes_it))
      continue;
    if (guarded.identity.empty() && sys::is_within(path, rules_.common_dir))
      missing_in_git_.push_back(path);
    const auto info = has_mounts && guarded.blocked && !is_hidden(facts, path)
                          ? sys::stat_at(AT_FDCWD, path)
                          : std::nullopt;
    if (!info || !(guarded.is_directory ? S_ISDIR(info->st_mode) : S_ISREG(info->st_mode)))
      continue;
    if (guarded.is_directory) {
      shadow_folder(ledger, baseline, path, facts, additions);
    } else if (guarded.role == Role::config) {
      shadow_config(ledger, path, additions);
    } else {
      additions.read_only.push_back({{path, sys::Resolved::Kind::file}, origin()});
    }
  }
}

void Guard::shadow_folder(const Ledger& ledger, const Baseline& baseline, const std::string& path,
                          const plan::Facts& facts, plan::Additions& additions) {
  Shadow shadow{path, sys::format("{}/{}", ledger.run_folder(run_.session), run_.shadows.size())};
  additions.private_copies.push_back({plan::PrivateCopy::Kind::folder, path, shadow.copy});
  const host::PatternSet unguard = patterns_of(baseline.rules.unguard, rules_.project);
  ledger.editor().copy_tree(path, shadow.copy, [&](const std::string& inner, bool is_directory) {
    if (is_sample(inner) || is_hidden(facts, inner)) return Editor::Copy::nothing;
    const bool sealed = baseline.inventory.sealed.contains(inner);
    if (!sealed && !unguard.covers(inner, is_directory)) return Editor::Copy::whole;
    if (!sys::contains(shadow.shown_through, inner) && sys::resolve(inner).links.empty()) {
      shadow.shown_through.push_back(inner);
      additions.private_copies.push_back(
          {sealed ? plan::PrivateCopy::Kind::host_read : plan::PrivateCopy::Kind::host_write, inner,
           inner});
    }
    return Editor::Copy::placeholder;
  });
  const auto shown = [&](const std::string& inner, bool) {
    return sys::contains(shadow.shown_through, inner);
  };
  capture_tree(ledger.store(), shadow.copy, path, Role::plain, shown, shadow.given);
  run_.shadows.push_back(std::move(shadow));
}

/// git replaces its configuration by a rename, which a mount refuses. But it follows a link first
/// and then works beside the target, so a link to the command's own copy is mounted over the file.
void Guard::shadow_config(const Ledger& ledger, const std::string& path,
                          plan::Additions& additions) {
  const std::string folder = ledger.run_folder(run_.session) + "/git";
  const std::string name = std::to_string(run_.shadows.size());
  const Content given = ledger.store().save(
      git::config_without_credentials(sys::read_file_at(AT_FDCWD, path).value_or("")));
  if (!sys::stat_at(AT_FDCWD, folder)) {
    additions.grants.push_back(
        {{folder, sys::Resolved::Kind::directory}, host::Access::write, origin(), kConfigsInside});
  }
  ledger.editor().put(ledger.store(), sys::join_path(folder, name), given);
  additions.private_copies.push_back(
      {plan::PrivateCopy::Kind::link, path, sys::join_path(kConfigsInside, name)});
  run_.shadows.push_back(
      {path, sys::join_path(folder, name), Role::config, {{path, {Role::config, given}}}});
}

sys::Strings Guard::watched_folders() const {
  std::set<std::string> folders;
  for (const auto& path : missing_in_git_) {
    folders.insert(sys::parent_of(path));
    if (path.ends_with("/hooks")) folders.insert(path);
  }
  for (const auto& shadow : run_.shadows) {
    if (shadow.role == Role::config)
      folders.insert({sys::parent_of(shadow.path), sys::parent_of(shadow.copy)});
  }
  return {folders.begin(), folders.end()};
}

/// Changes when check() has something to do. git works in these folders all the time.
std::string Guard::stamp() const {
  std::string text;
  const auto add = [&](const std::string& path) {
    struct stat info {};
    ::lstat(path.c_str(), &info);
    text += sys::format("{} {} {};", info.st_ino, info.st_size, host::nanoseconds(info.st_ctim));
  };
  for (const auto& path : missing_in_git_) add(path);
  for (const auto& shadow : run_.shadows) {
    if (shadow.role != Role::config) continue;
    add(shadow.path);
    add(shadow.copy);
  }
  return text;
}

void Guard::check() {
  if (std::string now = stamp(); std::exchange(stamp_, now) == now) return;
  const Ledger ledger(user_, rules_.project);
  const auto exists = [](const std::string& path) {
    return sys::stat_at(AT_FDCWD, path).has_value();
  };
  if (std::any_of(missing_in_git_.begin(), missing_in_git_.end(), exists))
    sweep_git_dirs(ledger, run_);
  bool changed = false;
  for (auto& shadow : run_.shadows) {
    if (shadow.role != Role::config) continue;
    const Exchanged exchanged = exchange_config(shadow, ledger, rules_, true);
    changed = changed || exchanged.shadow_changed;
    if (exchanged.unfinished) stamp_.clear();
  }
  if (changed) ledger.save(run_);
}

Settlement Guard::finish(const std::set<std::string>& covered_again) {
  return settle(Ledger(user_, rules_.project), run_, covered_again);
}

bool is_needed(const plan::Plan& plan) {
  const plan::Facts& facts = plan.facts;
  if (!plan.project) return false;
  const auto writes_project = [&](const host::Grant& grant) {
    return grant.access == host::Access::write && grant.path.real != plan.paths.project() &&
           sys::is_within(grant.path.real, plan.paths.project());
  };
  return plan.policy.project_mode.value == policy::ProjectMode::write ||
         std::any_of(facts.grants.begin(), facts.grants.end(), writes_project);
}

bool has_runs(const host::User& user, const std::string& project) {
  return !sys::list_directory(AT_FDCWD, host::project_state(user, project) + "/runs").empty();
}

std::vector<Settlement> recover(const host::User& user, const std::string& project) {
  std::vector<Settlement> settled;
  if (!has_runs(user, project)) return settled;
  const Ledger ledger(user, project);
  for (auto& run : ledger.dead_runs()) settled.push_back(settle(ledger, std::move(run), {}));
  return settled;
}

}  // namespace jail::changes::guard
