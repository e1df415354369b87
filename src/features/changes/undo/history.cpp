#include "features/changes/undo/history.h"

#include <fcntl.h>

#include "features/changes/guard/placeholder.h"
#include "features/changes/undo/disk.h"
#include "host/walk.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::changes::undo {

bool Version::looks_like(const Version& now) const {
  if (type != now.type || mode != now.mode || target != now.target) return false;
  if (!is_file()) return true;
  // The monitor does not see utimensat(2), which unzip and rsync call after closing a file. A
  // write would have set both times to the same value, and none that is in the past.
  const bool only_retimed = now.mtime != now.ctime && (now.mtime <= ctime || now.mtime > now.ctime);
  return inode == now.inode && size == now.size && (mtime == now.mtime || only_retimed);
}

Version observe(int fd) {
  const struct stat info = sys::stat_of(fd);
  const Item::Type type = S_ISSOCK(info.st_mode) ? Item::Type::socket : type_of(info.st_mode);
  if (type == Item::Type::missing || guard::is_placeholder(info)) return {};
  return {.type = type,
          .has_other_names = !S_ISDIR(info.st_mode) && info.st_nlink > 1,
          .mode = info.st_mode & ALLPERMS,
          .size = static_cast<uint64_t>(info.st_size),
          .inode = info.st_ino,
          .mtime = host::nanoseconds(info.st_mtim),
          .ctime = host::nanoseconds(info.st_ctim),
          .target = S_ISLNK(info.st_mode) ? sys::read_link(fd, "") : ""};
}

Version observe(const std::string& path) {
  sys::Fd handle = open_path(path, O_PATH | O_NOFOLLOW);
  if (!handle && errno == EACCES) {
    Loans loans;
    loans.take(sys::parent_of(path), S_IXUSR);
    handle = open_path(path, O_PATH | O_NOFOLLOW);
  }
  return handle ? observe(handle.get()) : Version();
}

}  // namespace jail::changes::undo
