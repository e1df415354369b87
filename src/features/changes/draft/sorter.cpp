#include "features/changes/draft/sorter.h"

#include <fcntl.h>

#include <algorithm>
#include <utility>

#include "features/changes/draft/merge_files.h"
#include "features/changes/undo/config_credentials.h"
#include "features/changes/undo/disk.h"
#include "sys/append.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::changes::draft {
namespace {

using guard::Role;
using PathType = guard::Rules::Type;

PathType path_type_of(const Item& item) {
  if (item.is_folder()) return PathType::folder;
  return item.type == Item::Type::link ? PathType::link : PathType::file;
}

}  // namespace

Sorter::Sorter(const Archive& archive, const undo::Guarding& guarding, const Changes& changes,
               const sys::Strings& roots)
    : archive_(archive),
      judge_(std::make_unique<guard::Judge>(archive.user(), archive.project(), guarding, "")) {
  guard::Rules& rules = judge_->rules();
  for (const auto& root : roots) rules.add_root(root);
  judge_->commits().note_tips();
  std::set<std::string> folders;
  std::set<std::string> made;
  for (const auto& change : changes) {
    if (folders.insert(sys::parent_of(change.path)).second) {
      judge_->before_write(change.path);
      judge_->commits().note_object(change.path);
    }
    if (change.after.exists()) made.insert(change.path);
  }
  const auto has = [&](const std::string& path) {
    return made.contains(path) || undo::look_at(path).exists();
  };
  for (const auto& folder : folders) {
    if (has(folder + "/HEAD") && (has(folder + "/objects") || has(folder + "/commondir")) &&
        !rules.is_git_dir(folder))
      new_git_dirs_.insert(folder);
  }
  for (const auto& folder : new_git_dirs_) rules.assume_git_dir(folder);
}

std::set<std::string> Sorter::named(const Changes& guarded, const sys::Strings& words) const {
  std::set<std::string> paths;
  for (const auto& word : words) {
    const bool is_guarded = judge_->rules().role_of(word, PathType::folder).has_value();
    for (const auto& change : guarded) {
      if (change.path == word || (is_guarded && sys::is_within(change.path, word)))
        paths.insert(change.path);
    }
  }
  return paths;
}

std::optional<Role> Sorter::role_of(const Change& change) const {
  const guard::Rules& rules = judge_->rules();
  const std::string& path = change.path;
  // A new folder is harmless in itself, and has to be made if something in it is applied.
  if (change.after.is_folder() && !change.before.exists()) return {};
  for (const Item* item : {&change.after, &change.before}) {
    if (const auto role = item->exists() ? rules.role_of(path, path_type_of(*item)) : std::nullopt)
      return item->is_folder() ? Role::plain : *role;
  }

  // What the host has in a folder has not been reviewed as a part of a git directory.
  bool exposes = false;
  if (sys::name_of(path) == "HEAD" && new_git_dirs_.contains(sys::parent_of(path))) {
    guard::visit_beneath(sys::parent_of(path), [&](const std::string& inner, PathType type) {
      exposes = exposes || (type != PathType::folder && rules.role_of(inner, type));
      return !exposes;
    });
  }
  return exposes ? std::optional(Role::plain) : std::nullopt;
}

std::optional<guard::Version> Sorter::version_of(const Item& item) const {
  guard::Version version = guarded_version_of(archive_, item);
  if (version.large || version.exists() != item.exists()) return {};
  return version;
}

/// A command may still be running in the draft, and what is applied must be what was judged or
/// shown to the user.
Item Sorter::stored(const Item& item, const guard::Version& version) const {
  if (!version.is_file()) return item;
  Item copy = item;
  copy.id = archive_.objects().add(version.text);
  copy.size = version.text.size();
  copy.source.clear();
  return copy;
}

void Sorter::sort_config(const Change& change, Sorted& sorted) const {
  Item host = undo::look_at(change.path);
  host.source = change.path;
  const auto settings_of = [&](const Item& item) {
    const auto version = version_of(item);
    return version ? guard::settings_in(*version) : std::nullopt;
  };
  auto present = version_of(host);
  if (present && present->is_file()) present->text = undo::config_to_keep(present->text);
  const auto before = settings_of(change.before);
  const auto after = settings_of(change.after);
  if (!change.after.exists() || !present || !guard::settings_in(*present) || !before || !after)
    return sorted.guarded.push_back(change);

  const guard::Version wanted =
      present->with_text(git::with_changes(present->text, git::changes_between(*before, *after)));
  const Item like{.type = Item::Type::file, .mode = host.exists() ? host.mode : change.after.mode};
  sorted.merged.insert(change.path);
  host = stored(host, *present);
  Item harmless = stored(like, judge_->allow(change.path, Role::config, *present, wanted));
  Item whole = stored(like, wanted);
  if (whole.id != harmless.id) sorted.guarded.push_back({change.path, host, std::move(whole)});
  if (!harmless.same_as(host)) sorted.plain.push_back({change.path, host, std::move(harmless)});
}

std::set<std::string> Sorter::removed_with_folders(const Changes& changes) const {
  const guard::Rules& rules = judge_->rules();
  const auto& own = rules.project().repository;
  std::set<std::string> whole;
  // Backwards, a folder comes after all that is in it.
  for (auto next = changes.rbegin(); next != changes.rend(); ++next) {
    const Change& change = *next;
    if (change.after.exists()) continue;
    const auto goes = [&](const sys::Entry& entry) {
      return whole.contains(sys::join_path(change.path, entry.name));
    };
    if (!change.before.is_folder() ||
        std::ranges::all_of(sys::list_directory(undo::open_path(change.path, O_PATH).get()), goes))
      whole.insert(change.path);
  }
  std::set<std::string> removed;
  for (const Change& change : changes) {
    const std::string& path = change.path;
    if (!whole.contains(path)) continue;
    const auto is_ordinary_folder = [&] {
      return change.before.is_folder() && !rules.role_of(path, PathType::folder) &&
             !rules.leads_to_guarded(path) &&
             !(own &&
               (sys::is_within(own->git_dir, path) || sys::is_within(own->common_dir, path)));
    };
    if (removed.contains(sys::parent_of(path)) || is_ordinary_folder()) removed.insert(path);
  }
  return removed;
}

Sorter::Sorted Sorter::sort(const Changes& changes) const {
  Sorted sorted;
  const std::set<std::string> removed = removed_with_folders(changes);
  for (Change change : changes) {
    const auto role = removed.contains(change.path) ? std::nullopt : role_of(change);
    if (role == Role::config) {
      sort_config(change, sorted);
      continue;
    }
    bool is_harmless = !role;
    if (const auto after = role ? version_of(change.after) : std::nullopt) {
      change.after = stored(change.after, *after);
      const guard::Version host = guard::Version::at(change.path);
      // Whether a file may go depends on a HEAD that the host does not have yet.
      const guard::Version passed = after->exists() || *role != Role::plain
                                        ? judge_->allow(change.path, *role, host, *after)
                                        : host;
      is_harmless = !passed.same_as(host) && passed.same_as(*after);
      if (!is_harmless && !passed.same_as(host)) {
        Change part = change;
        part.after = stored(change.after, passed);
        if (!part.after.same_as(part.before)) sorted.plain.push_back(std::move(part));
      }
    }
    (is_harmless ? sorted.plain : sorted.guarded).push_back(std::move(change));
  }
  return sorted;
}

Changes Sorter::take_cleared(Changes& guarded) const {
  Changes cleared;
  for (Change& change : std::exchange(guarded, {})) {
    const auto role = role_of(change);
    const auto after = role && role != Role::config && !change.before.is_folder()
                           ? version_of(change.after)
                           : std::nullopt;
    const guard::Version host = after ? guard::Version::at(change.path) : guard::Version();
    const bool is_harmless = after && !after->same_as(host) &&
                             judge_->allow(change.path, *role, host, *after).same_as(*after);
    if (is_harmless) change.after = stored(change.after, *after);
    (is_harmless ? cleared : guarded).push_back(std::move(change));
  }
  return cleared;
}

sys::Strings Sorter::note_applied() {
  guard::Settlement result;
  judge_->commits().note_new_content(result);
  sys::append(result.committed, result.staged);
  return result.committed;
}

}  // namespace jail::changes::draft
