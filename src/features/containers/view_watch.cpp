#include "features/containers/view_watch.h"

#include <poll.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <array>

#include "features/containers/closed_files.h"
#include "host/walk.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"
#include "sys/signals.h"

namespace jail::containers {
namespace {

constexpr int kViewInterval = 200;  // Milliseconds between checks that no event triggers.

/// The mtime of a regular file that is not empty; otherwise 0.
int64_t change_time(int root, const std::string& path) {
  const auto info = sys::stat_at(root, path.substr(1));
  if (!info || !S_ISREG(info->st_mode) || info->st_size == 0) return 0;
  return host::nanoseconds(info->st_mtim);
}

/// Identifies the mounted file, in the same way before and after it is unlinked.
std::string mounted_file(const sys::MountEntry& mount) {
  constexpr std::string_view kUnlinked = "//deleted";
  const size_t cut = mount.source.ends_with(kUnlinked) ? kUnlinked.size() : 0;
  return mount.device + mount.source.substr(0, mount.source.size() - cut);
}

}  // namespace

bool is_in_engine_view(const std::string& path, const sys::Strings& carried) {
  const auto holds = [&](const std::string& folder) { return sys::is_within(path, folder); };
  return std::ranges::any_of(carried, holds) ||
         (path != "/" &&
          std::ranges::none_of(sys::Strings{"/dev", "/proc", "/run", "/sys/fs"}, holds));
}

void signal_engine(const EngineBuilt& engine, int number) {
  ::syscall(SYS_pidfd_send_signal, engine.init.get(), number, nullptr, 0);
}

ViewWatch::ViewWatch(const EngineBuilt& engine, std::vector<plan::Mount> mounts,
                     sys::Strings carried, std::initializer_list<int> mask_folders,
                     std::function<void(std::string)> on_killed)
    : engine_(engine),
      mounts_(std::move(mounts)),
      carried_(std::move(carried)),
      on_killed_(std::move(on_killed)),
      first_table_(sys::read_mount_table(engine.own_mounts.get())) {
  for (const int folder : mask_folders) {
    const dev_t device = sys::stat_of(folder).st_dev;
    mask_devices_.push_back(sys::format("{}:{}", major(device), minor(device)));
  }
  if (!check(true)) return;
  const sys::AllSignalsBlocked blocked;
  thread_ = std::thread([this] { follow(); });
}

ViewWatch::~ViewWatch() {
  stop_.write.reset();
  if (thread_.joinable()) thread_.join();
}

void ViewWatch::follow() {
  std::array<pollfd, 3> events = {{{stop_.read.get(), POLLIN, 0},
                                   {engine_.jail_mounts.get(), POLLPRI, 0},
                                   {engine_.own_mounts.get(), POLLPRI, 0}}};
  for (;;) {
    const int ready = ::poll(events.data(), events.size(), kViewInterval);
    if (events[0].revents != 0 || !check(ready != 0)) return;
  }
}

bool ViewWatch::check(bool have_mounts_changed) {
  std::string path;
  try {
    if (have_mounts_changed) path = compare_mounts();
    // The guard changes such a file itself, just before it takes its mount off. So look twice.
    if (!have_mounts_changed) {
      const std::string changed = changed_file();
      if (std::exchange(changed_, changed) == changed) path = changed;
    }
    if (path.empty()) path = open_socket();
  } catch (const std::exception& error) {
    path = sys::format("files that jail could not check ({})", error.what());
  }
  if (path.empty()) return true;
  signal_engine(engine_, SIGKILL);
  on_killed_(std::move(path));
  return false;
}

std::string ViewWatch::compare_mounts() {
  const std::vector<sys::MountEntry> own = sys::read_mount_table(engine_.own_mounts.get());
  // The kernel drops a mount when the user removes its file, or renames another over it.
  std::set<std::pair<std::string, std::string>> places;
  std::set<std::string> masked;
  for (const sys::MountEntry& mount : own) {
    places.emplace(mounted_file(mount), mount.target);
    if (sys::contains(mask_devices_, mount.device)) masked.insert(mount.target);
  }
  for (const sys::MountEntry& mount : first_table_) {
    const bool covers_socket = mount.source == "/null";
    if (own.size() < first_table_.size() && !covers_socket &&
        !places.contains({mounted_file(mount), mount.target}) &&
        (sys::stat_at(engine_.root.get(), mount.target.substr(1)) || errno != ENOENT))
      return mount.target;
  }

  std::map<std::string, int64_t> shadowed;
  for (const sys::MountEntry& mount : sys::read_mount_table(engine_.jail_mounts.get())) {
    const std::string& path = mount.target;
    if (!is_in_engine_view(path, carried_) || places.contains({mounted_file(mount), path}))
      continue;
    if (masked.contains(path)) continue;  // An older mask shows nothing that the user has saved.
    const auto holds = [&](const std::string& folder) { return sys::is_within(path, folder); };
    if (sys::contains(mask_devices_, mount.device) || std::ranges::any_of(engine_.writable, holds))
      return path;
    const auto known = shadowed_.find(path);
    shadowed[path] =
        known != shadowed_.end() ? known->second : change_time(engine_.root.get(), path);
  }
  shadowed_ = std::move(shadowed);
  return "";
}

/// Finds a file in `shadowed_` that has changed. The user may have saved a secret in it, and it
/// gets no mask, since the command does not see it.
std::string ViewWatch::changed_file() {
  for (const auto& [path, time] : shadowed_) {
    const int64_t now = change_time(engine_.root.get(), path);
    if (now != 0 && now != time) return path;
  }
  return "";
}

std::string ViewWatch::open_socket() const {
  for (const auto& place : visible_sockets(mounts_)) {
    const auto info = sys::stat_at(engine_.root.get(), place.substr(1));
    if (info && S_ISSOCK(info->st_mode)) return place;
  }
  return "";
}

}  // namespace jail::containers
