#include "sys/open_by_parts.h"

#include <fcntl.h>

#include "sys/error.h"
#include "sys/files.h"
#include "sys/text.h"

namespace jail::sys {
namespace {

/// Fails with ELOOP where openat2 would, for a single component.
Fd open_part(int dir, const std::string& name, int flags, mode_t mode) {
  Fd fd(retry([&] { return ::openat(dir, name.c_str(), flags | O_NOFOLLOW | O_CLOEXEC, mode); }));
  if ((flags & O_NOFOLLOW) != 0) return fd;
  // With O_PATH the kernel opens a symlink itself, and with O_DIRECTORY it says ENOTDIR.
  const int error = errno;
  const bool is_link =
      fd ? S_ISLNK(stat_of(fd.get()).st_mode) : error == ENOTDIR && !read_link(dir, name).empty();
  if (is_link) fd = {};
  errno = is_link ? ELOOP : error;
  return fd;
}

}  // namespace

Fd open_by_parts(int dir, const std::string& path, int flags, mode_t mode) {
  Strings parts = split(path, '/');
  if (path.starts_with('/')) {
    parts.insert(parts.begin(), "/");
  } else if (contains(parts, "..")) {
    errno = EXDEV;
    return {};
  }
  if (path.empty() || path.ends_with('/')) parts.emplace_back(".");
  Fd folder;
  for (size_t i = 0; i + 1 < parts.size(); ++i) {
    folder = open_part(dir, parts[i], O_PATH | O_DIRECTORY, 0);
    if (!folder) return {};
    dir = folder.get();
  }
  return open_part(dir, parts.back(), flags, mode);
}

}  // namespace jail::sys
