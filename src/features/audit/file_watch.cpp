#include "features/audit/file_watch.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/inotify.h>

#include <array>

#include "sys/files.h"
#include "sys/path.h"

namespace jail::audit {
namespace {

constexpr uint32_t kAddedEvents = IN_CREATE | IN_MOVED_TO;
constexpr uint32_t kDeletedEvents = IN_DELETE | IN_MOVED_FROM;

}  // namespace

FileWatch::FileWatch(std::string root, sys::Strings skipped, Report report)
    : root_(std::move(root)),
      skipped_(std::move(skipped)),
      report_(std::move(report)),
      inotify_(sys::own(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC), "watch the project")) {
  enter("", false);
}

void FileWatch::enter(const std::string& folder, bool is_new) {
  if (sys::contains(skipped_, sys::name_of(folder))) return;
  const sys::Fd dir = sys::try_open(AT_FDCWD, sys::join_path(root_, folder), O_PATH | O_DIRECTORY);
  if (!dir && errno == ENOENT) return;
  const int watch =
      ::inotify_add_watch(fd(), sys::proc_path(dir.get()).c_str(),
                          kAddedEvents | kDeletedEvents | IN_CLOSE_WRITE | IN_EXCL_UNLINK);
  if (watch < 0) return report_(folder.empty() ? "." : folder, "unwatched");
  folders_[watch] = folder;
  // A new folder may have been filled before its watch began.
  for (const auto& entry : sys::list_directory(dir.get())) {
    const std::string path = sys::join_path(folder, entry.name);
    if (is_new) report_(path, "added");
    if (entry.type == DT_DIR) enter(path, is_new);
  }
}

void FileWatch::take(int watch, uint32_t mask, const std::string& name) {
  if ((mask & IN_Q_OVERFLOW) != 0) return report_(".", "unwatched");
  if ((mask & IN_IGNORED) != 0) folders_.erase(watch);
  const auto folder = folders_.find(watch);
  if (folder == folders_.end() || name.empty()) return;
  const std::string path = sys::join_path(folder->second, name);
  const std::string created = std::exchange(just_created_, (mask & IN_CREATE) != 0 ? path : "");
  if ((mask & kDeletedEvents) != 0) return report_(path, "deleted");
  if ((mask & kAddedEvents) == 0) {
    if (path != created) report_(path, "changed");
    return;
  }
  report_(path, "added");
  if ((mask & IN_ISDIR) != 0) enter(path, true);
}

void FileWatch::read() {
  // Bounded, so that a command that never stops writing cannot hold the caller up.
  constexpr int kMaxReads = 128;
  alignas(inotify_event) std::array<char, 65536> buffer;
  for (int reads = 0; reads < kMaxReads; ++reads) {
    const ssize_t size = ::read(fd(), buffer.data(), buffer.size());
    if (size <= 0) return;
    for (ssize_t at = 0; at < size;) {
      const auto* event = reinterpret_cast<const inotify_event*>(buffer.data() + at);
      take(event->wd, event->mask, event->len > 0 ? event->name : "");
      at += static_cast<ssize_t>(sizeof *event + event->len);
    }
  }
}

}  // namespace jail::audit
