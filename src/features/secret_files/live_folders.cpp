#include "features/secret_files/live_folders.h"

#include <dirent.h>
#include <fcntl.h>

#include "host/walk.h"
#include "sys/path.h"

namespace jail::secret_files {

int64_t file_time_now() {
  timespec now{};
  ::clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return host::nanoseconds(now);
}

bool WatchedFolders::add_root(const std::string& path, int64_t since) {
  sys::Fd root = sys::try_open(AT_FDCWD, path, O_PATH | O_DIRECTORY);
  if (!root || !roots_.emplace(path, std::move(root)).second) return false;
  queue_.push_back({path, since});
  return true;
}

void WatchedFolders::add_new(const std::string& path, bool is_urgent) {
  is_urgent ? queue_.push_front({path}) : deferred_.push_back({path});
}

void WatchedFolders::release() {
  for (auto& listing : std::exchange(deferred_, {})) queue_.push_back(std::move(listing));
}

const std::pair<const std::string, sys::Fd>* WatchedFolders::root_of(
    const std::string& path) const {
  for (auto root = roots_.rbegin(); root != roots_.rend(); ++root) {
    if (sys::is_within(path, root->first)) return &*root;
  }
  return nullptr;
}

sys::Fd WatchedFolders::open(const std::string& path, int flags) const {
  const auto* root = root_of(path);
  if (root == nullptr) return sys::try_open(AT_FDCWD, path, flags);
  const std::string rest = sys::relative_to(path, root->first);
  return sys::try_open(root->second.get(), rest.empty() ? "." : rest, flags);
}

std::vector<sys::FolderEvents::Event> WatchedFolders::read_events() {
  const int64_t now = file_time_now();
  sys::FolderEvents::Batch batch = events_.read();
  if (batch.has_overflowed) {
    for (const auto& root : roots_) queue_.push_back({root.first, complete_until_});
  } else if (batch.events.empty()) {
    complete_until_ = now;
  }
  return std::move(batch.events);
}

WatchedFolders::Clock::time_point WatchedFolders::due() const {
  if (!queue_.empty()) return {};
  return unwatched_.empty() ? Clock::time_point::max() : next_poll_;
}

void WatchedFolders::work() {
  constexpr size_t kPollMilliseconds = 500;
  if (queue_.empty() && !unwatched_.empty() && Clock::now() >= next_poll_) {
    // Waiting a millisecond more for each folder keeps polling to a few percent of a core.
    next_poll_ = Clock::now() + std::chrono::milliseconds(kPollMilliseconds + unwatched_.size());
    for (const auto& [path, since] : std::exchange(unwatched_, {}))
      queue_.push_back({.path = path, .since = since, .is_poll = true});
  }
  if (queue_.empty()) return;
  Listing next = std::move(queue_.front());
  queue_.pop_front();
  list(std::move(next));
}

void WatchedFolders::list(Listing listing) {
  const int64_t now = file_time_now();
  const sys::Fd folder = open(listing.path, O_RDONLY | O_DIRECTORY);
  if (!folder) {
    // A command can take a folder's permissions away, and give them back later.
    if (errno != ENOENT && errno != ENOTDIR && errno != ELOOP) unwatched_[listing.path] = 0;
    return;
  }
  // The fanotify mark is added first, so that each change is either in the listing or an event.
  if (!events_.add(folder.get(), listing.path)) unwatched_[listing.path] = now;
  const auto is_changed = [&](const std::optional<struct stat>& info) {
    return info && host::nanoseconds(info->st_ctim) >= listing.since;
  };
  const bool has_changed = is_changed(sys::stat_of(folder.get()));
  if (has_changed && listing.may_be_new) listing.since = 0;

  std::vector<sys::Entry> entries = sys::read_directory(folder.get());
  visitor_.filter(listing.path, entries);
  for (const auto& [name, type] : entries) {
    std::string path = sys::join_path(listing.path, name);
    if (type != DT_DIR) {
      if (listing.since == 0 || is_changed(sys::stat_at(folder.get(), name))) visitor_.visit(path);
    } else if (!listing.is_poll || listing.since == 0 ||
               (has_changed && is_changed(sys::stat_at(folder.get(), name)))) {
      // A new folder is listed next, as the first pass over the old ones may take long.
      Listing inner{std::move(path), listing.since, has_changed};
      listing.since == 0 ? queue_.push_front(std::move(inner)) : queue_.push_back(std::move(inner));
    }
  }
}

}  // namespace jail::secret_files
