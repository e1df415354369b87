// The part of shadows.h that follows the command's changes to the folders around them.
#include <fcntl.h>

#include <algorithm>

#include "features/changes/after_rename.h"
#include "features/changes/guard/shadows.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::changes::guard {

void Shadows::note_made_folder(const std::string& path) {
  if (removed_folders_.erase(path) == 0) made_folders_.insert(path);
}

auto Shadows::beneath(const std::string& folder) const
    -> std::pair<Map::const_iterator, Map::const_iterator> {
  return {shadows_.lower_bound(folder + "/"),
          shadows_.lower_bound(folder + static_cast<char>('/' + 1))};
}

bool Shadows::has_any_in(const std::string& folder) const {
  const auto [first, last] = beneath(folder);
  return first != last;
}

bool Shadows::holds_only_removed(const std::string& folder) const {
  const auto [first, last] = beneath(folder);
  return first != last &&
         std::all_of(first, last, [](const auto& entry) { return entry.second.is_removal(); }) &&
         std::ranges::all_of(sys::list_directory(AT_FDCWD, folder), [&](const sys::Entry& entry) {
           return is_removed(sys::join_path(folder, entry.name));
         });
}

sys::Strings Shadows::paths_in(const std::string& folder) const {
  sys::Strings paths;
  for (auto [entry, last] = beneath(folder); entry != last; ++entry) paths.push_back(entry->first);
  return paths;
}

void Shadows::pass_removals_in(const std::string& folder) {
  for (const auto& path : paths_in(folder)) {
    Shadow* shadow = follow(path);
    if (shadow == nullptr) continue;
    drop(*shadow);
    note_departure(path);
    record_(path, false, [&] { run_.editor().put(path, {}); });
    prune_folders(path, "");
  }
}

void Shadows::prune_folders(const std::string& path, const std::string& made_from) {
  for (std::string top = sys::parent_of(path);
       removed_folders_.contains(top) || (!made_from.empty() && sys::is_within(top, made_from));
       top = sys::parent_of(top)) {
    if (!sys::list_directory(AT_FDCWD, top).empty() || !sys::stat_at(AT_FDCWD, top)) return;
    record_(top, false, [&] { remove_if_empty(top); });
    removed_folders_.erase(top);
  }
}

void Shadows::move(const std::string& from, const std::string& to) {
  const auto follow_move = [&](std::string& path) {
    const bool moves = sys::is_within(path, from);
    if (moves) path = sys::rebase(path, from, to);
    return moves;
  };
  for (auto* paths : {&open_, &made_folders_, &removed_folders_}) {
    for (const auto& path : std::exchange(*paths, {})) paths->insert(after_rename(path, from, to));
  }
  const auto [first, last] = beneath(from);
  std::vector<Shadow> moved;
  std::transform(first, last, std::back_inserter(moved),
                 [](const auto& entry) { return entry.second; });
  shadows_.erase(first, last);
  for (Shadow& shadow : moved) shadows_[sys::rebase(shadow.path, from, to)] = shadow;
  const auto save_moved = [&](Shadow& shadow) {
    follow_move(shadow.made_from);
    if (follow_move(shadow.path)) run_.save(shadow);
  };
  for (auto [entry, end] = beneath(to); entry != end; ++entry)
    save_moved(shadows_.at(entry->first));
  std::ranges::for_each(lapsed_, save_moved);
  // Those that a renamed root takes along.
  for (auto& [path, shadow] : departed_) {
    if (sys::contains(run_.run().roots, to) && follow_move(shadow.left_with)) save_moved(shadow);
  }
  view_.move(from, to);
}

void Shadows::note_departure(const std::string& path) {
  const Rules& rules = judge_.rules();
  if (departed_.contains(path) || rules.is_in_dependencies(path) || sys::name_of(path) == ".git" ||
      !rules.git_dir_around(path).empty())
    return;
  const auto own = shadows_.find(path);
  const Version version =
      own == shadows_.end() ? view_.original(path) : run_.store().load(own->second.before);
  if (!version.exists()) return;
  std::string folder = sys::parent_of(path);
  while (rules.role_of(folder, Rules::Type::folder) || rules.leads_to_guarded(folder))
    folder = sys::parent_of(folder);
  run_.open();
  run_.save(departed_[path] = {.id = next_id_++,
                               .path = path,
                               .before = run_.store().save(version),
                               .left_with = folder});
}

}  // namespace jail::changes::guard
