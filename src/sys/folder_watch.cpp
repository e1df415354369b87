#include "sys/folder_watch.h"

#include <fcntl.h>

#include "sys/files.h"

namespace jail::sys {

void FolderWatch::require_dnotify() {
  const Fd folder = open_at(AT_FDCWD, "/", O_RDONLY | O_DIRECTORY);
  if (::fcntl(folder.get(), F_NOTIFY, 0) != 0) {
    throw Error(
        "cannot watch the project's folders: this kernel has no dnotify",
        "turn it on: sudo sysctl -w fs.dir-notify-enable=1; or use a kernel with CONFIG_DNOTIFY");
  }
}

FolderWatch::FolderWatch(Loop& loop, Callback changed)
    : signals_(signal_set({SIGIO})), watch_(loop, signals_.fd()), changed_(std::move(changed)) {
  watch_.when_readable([this] { read_signals(); });
}

void FolderWatch::add(int dir, const std::string& path, bool writes) {
  Fd& folder = folders_[path];
  if (folder && stat_of(folder.get()).st_nlink > 0) return;
  folder = try_open(dir, path, O_RDONLY | O_DIRECTORY);
  const unsigned events =
      DN_CREATE | DN_DELETE | DN_RENAME | DN_MULTISHOT | (writes ? DN_MODIFY : 0);
  if (folder && ::fcntl(folder.get(), F_NOTIFY, events) != 0) throw_errno("watch", path);
}

void FolderWatch::read_signals() {
  signals_.next();
  watch_.when_readable([this] { read_signals(); });
  changed_();
}

}  // namespace jail::sys
