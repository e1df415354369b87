#include "sandbox/monitor/areas.h"

#include <fcntl.h>

#include <algorithm>

#include "policy/pattern.h"
#include "sys/casefold.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::sandbox::monitor {
namespace {

bool is_watched(const plan::Mount& mount) {
  return mount.shows_host() && mount.writable && mount.source == mount.target;
}

bool is_own(const plan::Mount& mount) {
  using Kind = plan::Mount::Kind;
  return mount.writable && !is_watched(mount) &&
         (mount.shows_host() || mount.kind == Kind::home || mount.kind == Kind::tmpfs ||
          mount.kind == Kind::devpts);
}

uint64_t mount_id_of(int folder, const std::string& path) {
  struct statx info {};
  if (::statx(folder, path.c_str(), AT_EMPTY_PATH, STATX_MNT_ID, &info) != 0) fail(errno);
  return info.stx_mnt_id;
}

}  // namespace

sys::Strings watched_folders(const plan::LaunchSpec& spec) {
  sys::Strings folders;
  for (const auto& mount : spec.mounts) {
    if (is_watched(mount)) folders.push_back(mount.target);
  }
  return folders;
}

Areas::Areas(const plan::LaunchSpec& spec) {
  for (const auto& mount : spec.mounts) {
    if (is_watched(mount)) {
      roots_.push_back({Area::Kind::watched, mount.target});
      if (!spec.scratch.empty())
        movable_.emplace_back(mount.target,
                              sys::try_open(AT_FDCWD, mount.target, O_PATH | O_DIRECTORY));
    } else if (is_own(mount) && ::access(mount.target.c_str(), F_OK) == 0) {
      roots_.push_back({Area::Kind::own, mount.target});
      own_mounts_.insert(mount_id_of(AT_FDCWD, mount.target));
    }
  }
}

void Areas::set(const Interest& interest) {
  everything_ = interest.everything;
  records_ = interest.records;
  names_ = NameSet(interest.names);
  folders_ = NameSet(interest.folders);
  last_folder_ = {};
}

void Areas::add(const Unrecorded& unrecorded) {
  constexpr size_t kMaxKept = 64;
  if (unrecorded.folder.empty() || sys::contains(unrecorded_, unrecorded.folder)) return;
  if (unrecorded_.size() == kMaxKept) unrecorded_.erase(unrecorded_.begin());
  unrecorded_.push_back(unrecorded.folder);
}

void Areas::forget_unrecorded(const std::string& top) {
  std::erase_if(unrecorded_,
                [&](const std::string& folder) { return sys::is_within(folder, top); });
}

Area Areas::around(const Place& place, const std::string& path) const {
  const Area* deepest = nullptr;
  for (const Area& area : roots_) {
    const bool is_deeper = deepest == nullptr || area.root.size() >= deepest->root.size();
    if (is_deeper && sys::is_within(path, area.root)) deepest = &area;
  }
  if (deepest == nullptr) return {};
  if (deepest->kind == Area::Kind::watched) return *deepest;
  // Folders of the host's are mounted within the jail's own, so the path alone does not tell.
  const bool is_in_own_mount =
      (place.exists() && own_mounts_.contains(place.info.stx_mnt_id)) ||
      (place.folder && own_mounts_.contains(mount_id_of(place.folder.get(), "")));
  return is_in_own_mount ? *deepest : Area();
}

bool Areas::holds_watched(const std::string& path) const {
  return std::ranges::any_of(roots_, [&](const Area& area) {
    return area.kind == Area::Kind::watched && sys::is_within(area.root, path);
  });
}

std::string Areas::original_path(const std::string& path) const {
  for (const auto& [original, folder] : movable_) {
    const std::string now = sys::read_link(AT_FDCWD, sys::proc_path(folder.get()));
    if (!now.empty() && sys::is_within(path, now)) return sys::rebase(path, now, original);
  }
  return path;
}

bool Areas::names(const std::string& path) {
  const bool is_named = would_name(path);
  if (is_named) seen_folders_.insert(sys::parent_of(path));
  return is_named;
}

bool Areas::would_name(const std::string& path) {
  constexpr std::chrono::seconds kSeenFor{2};
  if (const auto now = std::chrono::steady_clock::now(); now > seen_until_) {
    seen_folders_.clear();
    seen_until_ = now + kSeenFor;
  }
  std::string folder = sys::parent_of(path);
  if (everything_ || !seen_folders_.contains(folder)) return true;
  if (folder != last_folder_.first) {
    const bool is_named =
        std::ranges::any_of(sys::split(sys::casefold(folder), '/'),
                            [&](const std::string& name) { return folders_.contains(name); });
    last_folder_ = {std::move(folder), is_named};
  }
  const std::string name = sys::casefold(sys::name_of(path));
  return last_folder_.second || names_.contains(name) || folders_.contains(name);
}

bool Areas::records(const std::string& path) const {
  return records_ && std::ranges::none_of(unrecorded_, [&](const std::string& folder) {
           return path.size() > folder.size() && sys::is_within(path, folder);
         });
}

Areas::NameSet::NameSet(const sys::Strings& patterns) {
  for (const auto& pattern : patterns)
    policy::has_wildcard(pattern) ? patterns_.push_back(pattern) : void(literals_.insert(pattern));
}

bool Areas::NameSet::contains(const std::string& name) const {
  return literals_.contains(name) || std::ranges::any_of(patterns_, [&](const auto& pattern) {
           return policy::matches_name(pattern, name);
         });
}

}  // namespace jail::sandbox::monitor
