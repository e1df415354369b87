#include "features/changes/undo/open_files.h"

#include <fcntl.h>

#include <thread>
#include <utility>

#include "features/changes/undo/disk.h"
#include "sys/path.h"
#include "sys/writers.h"

namespace jail::changes::undo {

using namespace std::chrono_literals;

bool OpenFiles::is_in_burst(uint64_t bytes) {
  constexpr uint64_t kCostOfAFile = 65536;
  constexpr uint64_t kMaxCostInAPeriod = 128 * kCostOfAFile;
  if (const auto now = std::chrono::steady_clock::now(); now > period_end_) {
    period_end_ = now + 200ms;
    cost_in_period_ = 0;
  }
  cost_in_period_ += kCostOfAFile + bytes;
  return cost_in_period_ > kMaxCostInAPeriod;
}

void OpenFiles::forget(const std::string& path) {
  watch_.forget(path);
  written_.erase(path);
  opens_.erase(path);
}

void OpenFiles::note(const sys::Strings& paths, bool was_opened) {
  std::map<uint64_t, Opens> by_inode;  // The count follows a file that is renamed.
  for (const auto& path : paths) {
    is_paused_ = false;
    if (const auto old = opens_.extract(path)) by_inode[old.mapped().inode] = old.mapped();
    const History* history = tracker_.find(path);
    if (history == nullptr || !history->is_open) {
      forget(path);
      uncopied_.erase(path);
      if (history != nullptr && history->after.is_file()) copy(path);
      continue;
    }
    const uint64_t inode = history->after.inode;
    const auto known = by_inode.extract(inode);
    Opens& opens = opens_[path] = known ? known.mapped() : Opens{inode, 0, was_opened};
    opens.count += was_opened ? 1 : 0;
    is_in_burst(0) ? unchecked_.push_back(path) : check(path, Reason::opened);
  }
}

void OpenFiles::keep_up() {
  is_paused_ = false;
  for (int count = 0; count < 2 && !unchecked_.empty(); ++count) {
    const std::string path = std::move(unchecked_.front());
    unchecked_.pop_front();
    check(path, Reason::opened);
  }
}

void OpenFiles::check_waiting() {
  for (const auto& path : std::exchange(unchecked_, {})) check(path, Reason::opened);
  for (const auto& event : watch_.take_events())
    check(event.path, event.is_close ? Reason::closed : Reason::opened);
}

int OpenFiles::timeout() const {
  constexpr int kPauseMilliseconds = 20;
  if (!unchecked_.empty()) return 1;
  if (is_paused_ && !uncopied_.empty()) return 0;
  return written_.empty() && uncopied_.empty() ? -1 : kPauseMilliseconds;
}

void OpenFiles::catch_up(bool is_idle) {
  is_paused_ = is_idle && unchecked_.empty();
  check_waiting();
  if (!is_paused_) return;
  for (const auto& path : std::exchange(written_, {})) check(path, Reason::pause);
  copy_some();
}

void OpenFiles::check(const std::string& path, Reason reason) {
  const History* history = tracker_.find(path);
  if (history == nullptr || !history->is_open) return;
  const sys::Fd file = open_path(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  // To look at it, a folder would have to get another mode, which the command could notice.
  if (!file && !open_path(path, O_PATH | O_NOFOLLOW) && errno == EACCES) {
    written_.insert(path);
    return;
  }
  // This comes first: what is seen afterwards is then all that the command has written.
  const bool has_closed = file && is_closed(path, file.get(), reason);
  Version now = file ? observe(file.get()) : observe(path);
  // The user may have renamed the project. The file is then looked at under its new name.
  if (!now.exists() && !observe(sys::parent_of(path)).exists()) return;
  if (!now.is_file() || now.inode != history->after.inode)
    return close(path, history->after.unknown(), -1);
  now.content = history->after.content;
  if (has_closed) return close(path, now, file.get());
  if (history->after.looks_like(now)) return;
  // If the run is killed, this tells whether someone has written to the file since.
  tracker_.set(path, now, true);
  tracker_.commit();
}

// inotify does not say who has closed a file. But one close more than the command's opens is that
// of another writer, such as the user's editor.
bool OpenFiles::count_close(const std::string& path) {
  Opens& opens = opens_[path];
  const int left = --opens.count;
  History* history = tracker_.find(path);
  if (left < 0 && history != nullptr && history->is_open && !history->after.has_other_names &&
      opens.is_complete)
    history->is_mixed = true;
  return left <= 0;
}

bool OpenFiles::is_closed(const std::string& path, int file, Reason reason) {
  const bool has_closed_all = reason == Reason::closed && count_close(path);
  std::optional<bool> has_writers = sys::has_writers(file);
  // The kernel sends the event just before it stops counting the writer.
  for (int tries = 0; has_closed_all && has_writers == true && tries < 3; ++tries) {
    std::this_thread::sleep_for(30us);
    has_writers = sys::has_writers(file);
  }
  if (has_writers == false || (!has_writers && has_closed_all)) return true;
  if (!watch_.watch(file, path, reason == Reason::pause) || reason != Reason::pause)
    written_.insert(path);
  if (reason == Reason::closed) unchecked_.push_back(path);
  return sys::has_writers(file) == false;  // It may have been closed before it was watched.
}

void OpenFiles::close(const std::string& path, const Version& left, int file) {
  tracker_.set(path, left, false);
  tracker_.commit();
  forget(path);
  if (file >= 0) copy(path, file);
}

void OpenFiles::copy(const std::string& path, int file) {
  const History& history = *tracker_.find(path);
  const Version& left = history.after;
  if (left.size == 0 || left.size > KeptFiles::kMaxNewSize || tracker_.kept().has(left.content) ||
      left.content == history.before.content)
    return;
  // To merge a changed file, undo needs what the command left. A new file is only ever removed.
  if (!is_paused_ && (!history.before.is_file() || is_in_burst(left.size))) {
    uncopied_.insert(path);
    return;
  }
  const sys::Fd opened = file < 0 ? open_file(path) : sys::Fd();
  if (file < 0) file = opened.get();
  if (file < 0) return;
  Version now = observe(file);
  now.content = left.content;
  if (left.looks_like(now)) tracker_.kept().copy_new(path, file, now);
}

void OpenFiles::copy_some() {
  // The command's next write waits for this.
  const auto end = std::chrono::steady_clock::now() + 500us;
  while (!uncopied_.empty() && std::chrono::steady_clock::now() < end) {
    const std::string path = std::move(uncopied_.extract(uncopied_.begin()).value());
    const History* history = tracker_.find(path);
    if (history != nullptr && !history->is_open && history->after.is_file()) copy(path);
  }
}

void OpenFiles::finish() {
  uncopied_.clear();
  for (const auto& event : watch_.take_events()) {
    if (event.is_close) count_close(event.path);
  }
  for (auto& [path, history] : tracker_.state().files) {
    if (!history.is_open) continue;
    Version now = observe(path);
    if (now.is_file() && now.inode == history.after.inode) {
      const sys::Fd file = open_file(path);
      history.is_mixed |= file && sys::has_writers(file.get()) == true;
      now.content = history.after.content;
      history.after = now;
    } else {
      history.after = history.after.unknown();
    }
    history.is_open = false;
    tracker_.journal().note(path, history);
  }
}

}  // namespace jail::changes::undo
