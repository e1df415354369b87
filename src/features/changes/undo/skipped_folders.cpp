#include "features/changes/undo/skipped_folders.h"

#include <algorithm>
#include <utility>

#include "features/changes/after_rename.h"
#include "features/changes/undo/history.h"
#include "git/index.h"
#include "sys/path.h"

namespace jail::changes::undo {

const std::string& SkippedFolders::around(const std::string& folder) {
  static const std::string kNone;
  const auto is_recorded = [&](const std::string& path) {
    return std::ranges::any_of(roots_,
                               [&](const auto& root) { return sys::is_within(path, root); });
  };
  sys::Strings unknown;
  const std::string* outer = &kNone;
  for (std::string path = folder; path != project_ && path != "/"; path = sys::parent_of(path)) {
    if (const auto known = known_.find(path); known != known_.end()) {
      outer = &known->second;
      break;
    }
    if (!is_recorded(path)) break;
    unknown.push_back(path);
  }
  // Folders within a skipped one are not remembered, so that they cost no memory.
  for (; !unknown.empty() && outer->empty(); unknown.pop_back()) {
    std::string answer = is_skipped(unknown.back()) ? unknown.back() : "";
    outer = &(known_[unknown.back()] = std::move(answer));
  }
  return *outer;
}

bool SkippedFolders::is_skipped(const std::string& folder) {
  const std::string name = sys::name_of(folder);
  if (sys::contains(names_.include, name) || (folder + "/").find(".git/") != std::string::npos ||
      (!sys::contains(names_.skip, name) && !markers_.proves_cache(folder)))
    return false;
  for (std::string path = folder; !moved_.empty() && path != "/"; path = sys::parent_of(path)) {
    if (moved_.contains(path)) return false;
  }
  const bool is_in_project = !project_.empty() && sys::is_within(folder, project_);
  return !observe(folder + "/.git").exists() &&
         git::tracked_at(is_in_project ? project_ : "/", {folder}).empty();
}

void SkippedFolders::note_moved_folder(const std::string& path) {
  moved_.insert(path);
  known_.erase(path);
  known_.erase(known_.lower_bound(path + "/"), known_.lower_bound(path + "0"));  // '0' follows '/'.
}

void SkippedFolders::move_root(const std::string& from, const std::string& to) {
  const auto moved = [&](const std::string& path) { return after_rename(path, from, to); };
  project_ = moved(project_);
  known_.clear();
  for (const auto& path : std::exchange(moved_, {})) moved_.insert(moved(path));
}

}  // namespace jail::changes::undo
