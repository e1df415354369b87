#include "features/changes/guard/placeholder.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cstdio>

#include "features/changes/undo/disk.h"
#include "sys/casefold.h"
#include "sys/files.h"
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

sys::Fd take_placeholder(const std::string& path, const Editor& editor) {
  const sys::Fd folder = undo::open_path(sys::parent_of(path), O_PATH | O_DIRECTORY);
  if (!folder) sys::throw_errno("create", path);
  const std::string name = sys::name_of(path);
  const mode_t type = sys::casefold(name) == ".git" ? S_IFSOCK : S_IFREG;
  const char* pending = editor.pending().c_str();
  sys::check(::mknodat(folder.get(), pending, type | 0644, 0), "create", path);
  const timespec times[] = {{0, UTIME_OMIT}, {kPlaceholderTime, 0}};
  const auto [uid, gid] = editor.owner();
  const bool is_there =
      ::utimensat(folder.get(), pending, times, AT_SYMLINK_NOFOLLOW) == 0 &&
      (uid == ::geteuid() ||
       ::fchownat(folder.get(), pending, uid, gid, AT_SYMLINK_NOFOLLOW) == 0) &&
      (::linkat(folder.get(), pending, folder.get(), name.c_str(), 0) == 0 || errno == EEXIST);
  const int error = errno;
  ::unlinkat(folder.get(), pending, 0);
  errno = error;
  if (!is_there) sys::throw_errno("create", path);

  sys::Fd file = open_placeholder(folder.get(), name);
  if (!file || is_locked_against(file, LOCK_SH))
    throw sys::Error(path + " has been created outside the jail meanwhile", {}, EEXIST);
  return file;
}

void remove_placeholder(const std::string& path, const Editor& editor) {
  const sys::Fd folder = undo::open_path(sys::parent_of(path), O_PATH | O_DIRECTORY);
  const std::string name = sys::name_of(path);
  const sys::Fd file = folder ? open_placeholder(folder.get(), name) : sys::Fd();
  if (!file || is_locked_against(file, LOCK_EX)) return;
  // The user may save a file there at this moment, so it is checked again under another name.
  const std::string& aside = editor.pending();
  if (::renameat(folder.get(), name.c_str(), folder.get(), aside.c_str()) != 0) return;
  if (open_placeholder(folder.get(), aside)) {
    ::unlinkat(folder.get(), aside.c_str(), 0);
  } else {
    ::renameat(folder.get(), aside.c_str(), folder.get(), name.c_str());
  }
}

}  // namespace jail::changes::guard
