#include "features/changes/held.h"

#include "features/changes/guard/review.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::changes {
namespace {

using terminal::Tone;

/// Names each path once; for git's configuration, with the keys.
sys::Strings describe(const host::User& user, const std::string& project,
                      const std::vector<guard::Change>& changes) {
  const guard::Ledger ledger(user, project);
  sys::Strings names;
  std::set<std::string> seen;
  for (const auto& change : changes) {
    const sys::Strings keys = guard::keys_of(change, ledger.store());
    std::string name = show_path(user, project, change.path) +
                       (keys.empty() ? "" : " (" + terminal::abridged_list(keys) + ")");
    if (seen.insert(name).second) names.push_back(std::move(name));
  }
  return names;
}

}  // namespace

std::string show_path(const host::User& user, const std::string& project, const std::string& path) {
  return sys::is_within(path, project) ? sys::relative_to(path, project) : user.show(path);
}

sys::Strings show_paths(const host::User& user, const std::string& project,
                        const sys::Strings& paths) {
  sys::Strings names;
  for (const auto& path : paths) names.push_back(show_path(user, project, path));
  return names;
}

void report_names(Tone tone, const std::string& text, const sys::Strings& names,
                  const sys::Strings& details) {
  if (!names.empty()) terminal::print_notice(tone, text + terminal::abridged_list(names), details);
}

void report_committed(const sys::Strings& names) {
  report_names(Tone::notice, "new commits change guarded paths: ", names,
               {"review them before you check out, merge or pop them outside the jail"});
}

sys::Strings report_settlement(const host::User& user, const std::string& project,
                               const guard::Settlement& settlement, bool after_crash) {
  for (const auto& problem : settlement.problems) terminal::print_notice(Tone::error, problem);
  for (const auto& refusal : settlement.refusals)
    terminal::print_notice(Tone::notice, "a write was refused: " + refusal);

  std::set<std::string> paths;
  for (const auto& change : settlement.held) paths.insert(change.path);
  // Many packages ship their authors' settings, which nobody misses.
  std::vector<guard::Change> named = settlement.held;
  std::erase_if(named, [&](const guard::Change& change) {
    const sys::Strings names = sys::split(show_path(user, project, change.path), '/');
    return !change.before.exists() && !sys::contains(names, ".git") &&
           std::ranges::any_of(names,
                               [&](auto& name) { return sys::contains(settlement.skip, name); });
  });
  // Both are reported even under --quiet: the first is work that has not arrived, and the second
  // may run code outside the jail.
  if (!named.empty()) {
    terminal::print_notice(
        Tone::notice,
        sys::format("held for review{}: {}", after_crash ? ", from a run that was killed" : "",
                    terminal::abridged_list(describe(user, project, named))),
        {"see: jail changes --patch    accept: jail apply    drop: jail discard"});
  }
  report_committed(show_paths(user, project, settlement.committed));
  report_names(
      Tone::notice,
      "git's index has changes to guarded paths: ", show_paths(user, project, settlement.staged),
      {"review them before you commit or restore, or take them out: git restore --staged PATH"});
  return show_paths(user, project, {paths.begin(), paths.end()});
}

}  // namespace jail::changes
