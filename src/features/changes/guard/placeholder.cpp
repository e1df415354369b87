#include "features/changes/guard/placeholder.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cstdio>

#include "features/changes/undo/disk.h"
#include "sys/casefold.h"
#include "sys/files.h"
#include "sys/hash.h"
#include "sys/path.h"

namespace jail::changes::guard {
namespace {

/// Open so that it can be locked, unless it is a socket. Empty if `name` is no placeholder.
sys::Fd open_placeholder(int folder, const std::string& name) {
  sys::Fd file = sys::try_open(folder, name, O_PATH | O_NOFOLLOW);
  if (!file || !is_placeholder(sys::stat_of(file.get()))) return {};
  sys::Fd readable(::open(sys::proc_path(file.get()).c_str(), O_RDONLY | O_CLOEXEC));
  return readable ? std::move(readable) : std::move(file);
}

bool is_locked_against(const sys::Fd& file, int lock) {
  return ::flock(file.get(), lock | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

}  // namespace

sys::Fd take_placeholder(const std::string& path, host::Ids owner) {
  const sys::Fd folder = undo::open_path(sys::parent_of(path), O_PATH | O_DIRECTORY);
  if (!folder) sys::throw_errno("create", path);
  const std::string name = sys::name_of(path);
  const mode_t type = sys::casefold(name) == ".git" ? S_IFSOCK : S_IFREG;
  if (::mknodat(folder.get(), name.c_str(), type | 0644, 0) == 0) {
    const timespec times[] = {{0, UTIME_OMIT}, {kPlaceholderTime, 0}};
    ::utimensat(folder.get(), name.c_str(), times, AT_SYMLINK_NOFOLLOW);
    if (owner.uid != ::geteuid())
      sys::check(::fchownat(folder.get(), name.c_str(), owner.uid, owner.gid, AT_SYMLINK_NOFOLLOW),
                 "set the owner of", path);
  } else if (errno != EEXIST) {
    sys::throw_errno("create", path);
  }
  sys::Fd file = open_placeholder(folder.get(), name);
  if (!file || is_locked_against(file, LOCK_SH))
    throw sys::Error(path + " has appeared on the host", {}, EEXIST);
  return file;
}

void remove_placeholder(const std::string& path) {
  const sys::Fd folder = undo::open_path(sys::parent_of(path), O_PATH | O_DIRECTORY);
  const std::string name = sys::name_of(path);
  const sys::Fd file = folder ? open_placeholder(folder.get(), name) : sys::Fd();
  if (!file || is_locked_against(file, LOCK_EX)) return;
  // The user may save a file there at this moment, so it is checked again under another name.
  const std::string aside = ".jail-" + sys::random_hex(8);
  if (::renameat(folder.get(), name.c_str(), folder.get(), aside.c_str()) != 0) return;
  if (open_placeholder(folder.get(), aside)) {
    ::unlinkat(folder.get(), aside.c_str(), 0);
  } else {
    ::renameat(folder.get(), aside.c_str(), folder.get(), name.c_str());
  }
}

}  // namespace jail::changes::guard
