#include "features/changes/draft/flags.h"

#include <fcntl.h>

#include "features/changes/guard/commits.h"
#include "features/changes/guard/git_files.h"
#include "features/changes/guard/git_names.h"
#include "features/changes/guard/review.h"
#include "git/index.h"
#include "sys/path.h"

namespace jail::changes::draft {
namespace {

using guard::Role;
using guard::role_in_git_dir;
using Type = Item::Type;

}  // namespace

Flags::Flags(const Archive& archive, const undo::Guarding& guarding, const Changes& changes)
    : archive_(archive),
      ledger_(archive_.user(), archive_.project().root.real),
      host_{.rules = guard::Rules::of(archive.project(), guarding, false)},
      guard_(guard::patterns_of(host_.rules.guard, host_.rules.project)),
      unguard_(guard::patterns_of(host_.rules.unguard, host_.rules.project)) {
  host_.inventory = guard::first_inventory(host_.rules, ledger_.store(), archive_.user());
  if (const auto& repository = archive_.project().repository)
    host_.tips = ledger_.store().save(git::read_tips(*repository));
  drafted_.git_dirs = host_.inventory.git_dirs;
  for (const auto& change : changes) {
    if (sys::name_of(change.path) == "HEAD" && change.after.exists())
      drafted_.git_dirs.insert(sys::parent_of(change.path));
  }
}

bool Flags::is_git_dir(const std::string& folder) const {
  if (folder.ends_with("/.git") || drafted_.git_dirs.contains(folder)) return true;
  const auto [known, is_new] = has_head_.try_emplace(folder);
  if (is_new) known->second = undo::look_at(folder + "/HEAD").exists();
  return known->second;
}

bool Flags::lies_in_git_dir(const std::string& path) const {
  return host_.rules.holds(path) &&
         (is_git_dir(sys::parent_of(path)) || lies_in_git_dir(sys::parent_of(path)));
}

bool Flags::covers(const std::string& path) const {
  for (std::string top = path; host_.rules.holds(top); top = sys::parent_of(top)) {
    if (role_in_git_dir(sys::name_of(top)) && is_git_dir(sys::parent_of(top))) return true;
  }
  // As in a run without a draft, a path in a skipped folder such as node_modules is guarded only if
  // that folder lies within something guarded.
  for (std::string top = sys::parent_of(path); host_.rules.holds(top); top = sys::parent_of(top)) {
    if (sys::contains(host_.rules.skip, sys::name_of(top)))
      return covers(top) || host_.inventory.around(path) != nullptr;
  }
  // An unguarded folder within a guarded one can contain guarded paths again.
  std::string open = unguard_.covers(path, true) ? path : "";
  while (!open.empty() && unguard_.covers(sys::parent_of(open), true)) open = sys::parent_of(open);
  if (open.empty()) return guard_.covers(path, true) || host_.inventory.around(path) != nullptr;
  for (std::string top = path; top != open; top = sys::parent_of(top)) {
    if (guard_.match(sys::parent_of(top), sys::name_of(top), true) != nullptr) return true;
  }
  return false;
}

std::set<std::string> Flags::named(const Changes& guarded, const sys::Strings& words) const {
  std::set<std::string> paths;
  for (const auto& word : words) {
    const bool is_guarded = covers(word);
    for (const auto& change : guarded) {
      if (change.path == word || (is_guarded && sys::is_within(change.path, word)))
        paths.insert(change.path);
    }
  }
  return paths;
}

std::optional<Role> Flags::role_of(const Change& change) const {
  const std::string name = sys::name_of(change.path);
  const std::string parent = sys::parent_of(change.path);
  const bool in_git_dir = role_in_git_dir(name) && is_git_dir(parent);
  if (in_git_dir && name == "hooks" && change.after.is_folder() && !change.before.exists())
    return {};
  if (in_git_dir && name != "hooks") return role_in_git_dir(name);
  if (name == ".git" && change.after.exists() && !change.after.is_folder()) return Role::pointer;
  if (name.ends_with(".sample") && parent.ends_with("/hooks") && is_git_dir(sys::parent_of(parent)))
    return {};
  // A new folder is harmless in itself, and has to be made if something in it is applied.
  if (change.after.is_folder() && unguard_.leads_through(change.path) && !change.before.exists())
    return {};
  if (covers(change.path)) return Role::plain;
  if (change.after.type == Type::link &&
      (guard_.leads_through(change.path) || lies_in_git_dir(change.path) ||
       host_.inventory.leads_through(change.path)))
    return Role::plain;
  // A new HEAD would turn the folder into a git directory, whose config and hooks nobody has
  // reviewed as such.
  if (name != "HEAD" || change.before.exists() || !change.after.exists()) return {};
  for (const auto& entry : sys::list_directory(AT_FDCWD, parent)) {
    if (role_in_git_dir(entry.name)) return Role::plain;
  }
  return {};
}

std::optional<std::string> Flags::text_of(const Item& item) const {
  if (!item.exists()) return "";
  undo::Loans loans;
  const sys::Fd file = item.is_file() && item.size <= sys::kMaxTextFileSize
                           ? archive_.objects().open(item, loans)
                           : sys::Fd();
  return file ? std::optional(sys::read_all(file.get(), "a draft's file")) : std::nullopt;
}

void Flags::sort_config(const Change& change, Sorted& sorted) const {
  Item host = undo::look_at(change.path);
  host.source = change.path;
  const auto text = text_of(host);
  const auto before = git::settings_in(text_of(change.before));
  const auto after = git::settings_in(text_of(change.after));
  if (!change.after.exists() || !git::settings_in(text) || !before || !after)
    return sorted.guarded.push_back(change);

  const auto with = [&](const git::Settings& changes) {
    const std::string changed = git::with_changes(*text, changes);
    return Item{.type = Type::file,
                .mode = host.exists() ? host.mode : change.after.mode,
                .size = changed.size(),
                .id = archive_.objects().add(changed)};
  };
  sorted.merged.insert(change.path);
  if (host.exists()) host.id = archive_.objects().add(*text);
  const git::Settings all = git::changes_between(*before, *after);
  Item harmless = with(guard::harmless_part(all, change.path, host_.rules, archive_.user()));
  Item whole = with(all);
  if (whole.id != harmless.id) sorted.guarded.push_back({change.path, host, std::move(whole)});
  if (!harmless.same_as(host)) sorted.plain.push_back({change.path, host, std::move(harmless)});
}

Flags::Sorted Flags::sort(const Changes& changes) const {
  Sorted sorted;
  for (Change change : changes) {
    const auto role = role_of(change);
    if (role == Role::config) {
      sort_config(change, sorted);
      continue;
    }
    // Copy the content now. A command may still be running in the draft, and what is applied must
    // be what was judged or shown to the user.
    const auto text = role && change.after.is_file() ? text_of(change.after) : std::nullopt;
    if (text) {
      change.after.id = archive_.objects().add(*text);
      change.after.size = text->size();
      change.after.source.clear();
    }
    (role && !is_harmless(change, *role) ? sorted.guarded : sorted.plain)
        .push_back(std::move(change));
  }
  return sorted;
}

bool Flags::is_harmless(const Change& change, Role role) const {
  if (role == Role::plain) return false;
  const auto text = text_of(change.after);
  if (!text) return false;
  guard::Change judged{change.path,
                       role,
                       {},
                       change.after.exists() ? ledger_.store().save(*text) : guard::Content()};
  return !guard::narrow_to_harm(judged, ledger_, host_.rules, drafted_);
}

sys::Strings Flags::note_applied(const Changes& applied) {
  sys::Strings guarded;
  for (const auto& change : applied) {
    if (!change.after.is_folder() && role_of(change)) guarded.push_back(change.path);
  }
  guard::accept_on_host(ledger_, guarded);
  for (const auto& path : guarded)
    host_.inventory.files[path].content = ledger_.store().capture(path);
  return guard::Commits(ledger_, host_).note_new_ones();
}

}  // namespace jail::changes::draft
