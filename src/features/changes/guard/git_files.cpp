#include "features/changes/guard/git_files.h"

#include <fcntl.h>

#include <algorithm>

#include "git/keys.h"
#include "sys/path.h"

namespace jail::changes::guard {
namespace {

/// Where a path leads, unless that depends on a link that a command could change.
std::optional<std::string> settled_target(const std::string& path, const Rules& rules) {
  const sys::Resolved target = sys::resolve(path);
  const auto changeable = [&](const sys::Link& link) {
    return rules.holds(link.path) || sys::is_within(link.path, "/proc");
  };
  if (std::any_of(target.links.begin(), target.links.end(), changeable)) return {};
  return target.real;
}

bool leads_to_guarded_git_dir(const Change& change, const Store& store, const Rules& rules,
                              const Inventory& now) {
  constexpr std::string_view kPrefix = "gitdir: ";
  std::string text = store.read(change.after).value_or("");
  if (change.after.is_file()) {
    if (!text.starts_with(kPrefix)) return false;
    text = text.substr(kPrefix.size(), text.find_last_not_of("\r\n") + 1 - kPrefix.size());
  }
  const auto target = settled_target(sys::join_path(sys::parent_of(change.path), text), rules);
  return text.find('\0') == std::string::npos && target && now.git_dirs.contains(*target);
}

}  // namespace

std::optional<git::Settings> settings_in(const Store& store, const Content& content) {
  return content.type == Content::Type::link ? std::nullopt : git::settings_in(store.read(content));
}

git::Settings harmless_part(const git::Settings& changes, const std::string& path,
                            const Rules& rules, const host::User& user) {
  const std::string git_dir = sys::parent_of(path);
  const auto remote = [&](const std::string& written) {
    if (written.find('/') == std::string::npos && written != "..")
      return !sys::stat_at(AT_FDCWD, rules.project + "/" + written) || written == ".";
    const auto target = settled_target(user.expand(written, rules.project), rules);
    if (!target || (written.starts_with('~') && !written.starts_with("~/"))) return false;
    return *target == rules.common_dir ||
           (!rules.holds(*target) && !sys::is_within(*target, sys::resolve(user.state).real));
  };
  const auto work_tree = [&](const std::string& written) {
    const auto target = settled_target(sys::join_path(git_dir, written), rules);
    return git_dir != rules.common_dir && git_dir != rules.git_dir && target &&
           rules.holds(*target) && !sys::is_within(*target, rules.common_dir) &&
           !patterns_of(rules.guard, rules.project).covers(*target, true);
  };
  git::Settings harmless = changes;
  std::erase_if(harmless, [&](const auto& change) {
    return !git::is_harmless(change.first, change.second, {remote, work_tree});
  });
  return harmless;
}

bool narrow_to_harm(Change& change, const Ledger& ledger, const Rules& rules,
                    const Inventory& now) {
  const Store& store = ledger.store();
  if (change.role == Role::plain) return true;
  if (!change.after.exists()) return false;
  if (change.role == Role::pointer) return !leads_to_guarded_git_dir(change, store, rules, now);
  if (change.role == Role::commondir) {
    const std::string holder = sys::parent_of(sys::parent_of(change.path));
    return !change.after.is_file() || store.read(change.after) != "../..\n" ||
           sys::name_of(holder) != "worktrees" || !now.git_dirs.contains(sys::parent_of(holder));
  }
  const auto before = settings_in(store, change.before);
  const auto after = settings_in(store, change.after);
  if (!before || !after) {
    change.role = Role::plain;
    return true;
  }
  const git::Settings changes = git::changes_between(*before, *after);
  git::Settings allowed = harmless_part(changes, change.path, rules, ledger.user());
  for (const auto& [key, values] : changes) {
    if (values.empty()) allowed[key] = {};
  }
  if (allowed.size() == changes.size()) return false;
  change.before =
      store.save(git::with_changes(store.read(change.before).value(), allowed), change.after.mode);
  return true;
}

}  // namespace jail::changes::guard
