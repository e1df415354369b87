#include "features/changes/guard/version.h"

#include <fcntl.h>

#include "features/changes/guard/placeholder.h"
#include "features/changes/undo/disk.h"
#include "sys/files.h"

namespace jail::changes::guard {

Version Version::of(int file) {
  const struct stat info = sys::stat_of(file);
  if (S_ISLNK(info.st_mode)) return {FileType::link, ACCESSPERMS, sys::read_link(file, "")};
  Version version{FileType::file, info.st_mode & ACCESSPERMS};
  if (static_cast<size_t>(info.st_size) <= sys::kMaxTextFileSize) {
    version.text = sys::read_all(file, "a guarded file");
  } else {
    version.large = std::make_shared<sys::Fd>(
        sys::own(::fcntl(file, F_DUPFD_CLOEXEC, 0), "read a guarded file"));
  }
  return version;
}

Version Version::at(const std::string& path) {
  const sys::Fd handle = undo::open_path(path, O_PATH | O_NOFOLLOW);
  if (!handle) return {};
  const struct stat info = sys::stat_of(handle.get());
  if (S_ISLNK(info.st_mode)) return of(handle.get());
  if (!S_ISREG(info.st_mode) || is_placeholder(info)) return {};
  const sys::Fd file = undo::Loans().open_file(path);
  if (!file) throw sys::Error("cannot read " + path, {}, EACCES);
  return of(file.get());
}

}  // namespace jail::changes::guard
