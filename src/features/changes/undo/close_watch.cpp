#include "features/changes/undo/close_watch.h"

#include <sys/inotify.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "sys/files.h"

namespace jail::changes::undo {

bool CloseWatch::watch(int file, const std::string& path, bool writes) {
  if (!inotify_) inotify_.reset(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  const int number = ::inotify_add_watch(inotify_.get(), sys::proc_path(file).c_str(),
                                         IN_CLOSE_WRITE | (writes ? IN_MODIFY : 0));
  if (const auto old = watches_.find(path); old != watches_.end() && old->second == number)
    return true;
  forget(path);
  if (number < 0) return false;
  watches_[path] = number;
  paths_.emplace(number, path);
  return true;
}

void CloseWatch::forget(const std::string& path) {
  const auto watch = watches_.extract(path);
  if (watch.empty()) return;
  const auto [first, last] = paths_.equal_range(watch.mapped());
  paths_.erase(std::find_if(first, last, [&](const auto& entry) { return entry.second == path; }));
  if (!paths_.contains(watch.mapped())) ::inotify_rm_watch(inotify_.get(), watch.mapped());
}

std::vector<CloseWatch::Event> CloseWatch::take_events() {
  std::vector<Event> events;
  std::array<char, 4096> buffer;
  const ssize_t size = inotify_ ? ::read(inotify_.get(), buffer.data(), buffer.size()) : 0;
  inotify_event event{};
  for (ssize_t at = 0; at < size; at += static_cast<ssize_t>(sizeof event + event.len)) {
    std::memcpy(&event, buffer.data() + at, sizeof event);
    // After an overflow, any file may have been closed.
    const auto [first, last] = (event.mask & IN_Q_OVERFLOW) != 0
                                   ? std::pair(paths_.begin(), paths_.end())
                                   : paths_.equal_range(event.wd);
    for (auto entry = first; entry != last; ++entry)
      events.push_back({entry->second, (event.mask & IN_CLOSE_WRITE) != 0});
  }
  return events;
}

}  // namespace jail::changes::undo
