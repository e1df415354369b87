#include "features/changes/undo/tracker.h"

#include <algorithm>
#include <utility>

#include "features/changes/undo/git_dirs.h"

namespace jail::changes::undo {

History* Tracker::find(const std::string& path) {
  const auto found = state_.files.find(path);
  return found == state_.files.end() ? nullptr : &found->second;
}

History& Tracker::visit(const std::string& path, Version now) {
  const auto [entry, is_new] = state_.files.try_emplace(path);
  History& history = entry->second;
  const Version& left = history.after;
  const auto is_as_left = [&] {
    if (history.is_open) return now.is_file() && now.inode == left.inode;
    // Times are coarse and can be set, so the bytes decide where they were kept and are few.
    constexpr uint64_t kCheapToCompare = 65536;
    if (!now.is_file() || !kept_.has(left.content)) return left.looks_like(now);
    if (now.size > kCheapToCompare && now.ctime == left.ctime && left.looks_like(now)) return true;
    return now.mode == left.mode && now.size == left.size && kept_.matches(path, left);
  };
  if (is_new) begun_.push_back(path);
  if (is_new || !is_as_left()) {
    // Each `git config` is a turn of its own, and the file is small.
    begin_stretch(history, std::move(now), is_git_config(path) ? 256 : 16);
  } else {
    now.content = left.content;
    history.after = std::move(now);
  }
  return history;
}

void Tracker::begin_stretch(History& history, Version now, size_t max_earlier) {
  if (history.is_open) history.after = history.after.unknown();
  if (!history.before.same_as(history.after))
    history.earlier.push_back({history.before, history.after});
  if (history.earlier.size() > max_earlier) {
    // Two programs take turns at this file. The first stretch has what was there before the run.
    kept_.abandon(history.earlier[1].before.content);
    kept_.release(history.earlier[1].after.content);
    history.earlier.erase(history.earlier.begin() + 1);
    history.is_mixed = true;
  }
  now.content = now.is_file() ? kept_.new_content(true) : 0;
  history.before = now;
  history.after = std::move(now);
  history.is_open = false;
}

void Tracker::set(const std::string& path, Version after, bool is_open) {
  History& history = state_.files.at(path);
  moved_.push_back(after.content);
  replaced_.push_back({path, std::exchange(history.after, std::move(after)),
                       std::exchange(history.is_open, is_open)});
  journal_.note(path, history);
}

Version Tracker::written(Version seen) {
  seen.content = seen.is_file() ? kept_.new_content(false) : 0;
  return seen;
}

void Tracker::commit() {
  std::ranges::sort(moved_);
  for (Replaced& old : replaced_) {
    if (!std::ranges::binary_search(moved_, old.after.content)) kept_.release(old.after.content);
    begun_.push_back(std::move(old.path));
  }
  // A temporary file leaves nothing in memory.
  for (const auto& path : begun_) {
    if (const History* history = find(path);
        history != nullptr && history->is_blank() && !history->after.exists())
      state_.files.erase(path);
  }
  replaced_.clear();
  begun_.clear();
  moved_.clear();
}

void Tracker::roll_back() {
  for (auto old = replaced_.rbegin(); old != replaced_.rend(); ++old) {
    History& history = state_.files.at(old->path);
    history.after = std::move(old->after);
    history.is_open = old->is_open;
    journal_.note(old->path, history);
  }
  replaced_.clear();
  commit();
}

void Tracker::rename_paths(const std::function<std::string(const std::string&)>& renamed) {
  for (auto& [path, history] : std::exchange(state_.files, {}))
    state_.files[renamed(path)] = std::move(history);
  for (GitChange& change : state_.git) change.git_dir = renamed(change.git_dir);
  for (Replaced& old : replaced_) old.path = renamed(old.path);
  for (auto& path : begun_) path = renamed(path);
}

bool Tracker::has_changed_old_paths() const {
  return std::ranges::any_of(replaced_, [&](const Replaced& old) {
    const Version& before = state_.files.at(old.path).before;
    return before.exists() && before.same_as(old.after);
  });
}

}  // namespace jail::changes::undo
