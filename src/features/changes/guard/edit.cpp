#include "features/changes/guard/edit.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/sendfile.h>

#include <cstdio>

#include "features/changes/undo/disk.h"
#include "host/walk.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/path.h"

namespace jail::changes::guard {

void Editor::give(int dir, const std::string& name) const {
  if (owner_.uid == ::geteuid()) return;
  sys::check(::fchownat(dir, name.c_str(), owner_.uid, owner_.gid, AT_SYMLINK_NOFOLLOW),
             "set the owner of", name);
}

sys::Fd Editor::make_directories(const std::string& path) const {
  host::regain_access(path, S_IRWXU);
  if (sys::Fd folder = undo::open_path(path, O_PATH | O_DIRECTORY)) return folder;
  if (errno != ENOENT) sys::throw_errno("write beneath", path);
  const sys::Fd parent = make_directories(sys::parent_of(path));
  const std::string name = sys::name_of(path);
  if (::mkdirat(parent.get(), name.c_str(), 0777) != 0 && errno != EEXIST)
    sys::throw_errno("create", path);
  give(parent.get(), name);
  return sys::open_at(parent.get(), name, O_PATH | O_DIRECTORY);
}

void Editor::place(const std::string& path,
                   const std::function<void(int, const std::string&)>& make) const {
  const sys::Fd parent = make_directories(sys::parent_of(path));
  const std::string name = sys::name_of(path);
  const std::string& draft = pending_;
  try {
    make(parent.get(), draft);
    give(parent.get(), draft);
    if (const auto there = sys::stat_at(parent.get(), name); there && S_ISDIR(there->st_mode)) {
      sys::clear_name(parent.get(), name);
    }
    sys::check(::renameat(parent.get(), draft.c_str(), parent.get(), name.c_str()), "write", path);
  } catch (const sys::Error&) {
    ::unlinkat(parent.get(), draft.c_str(), 0);
    throw;
  }
}

void Editor::put(const std::string& path, const Version& version) const {
  if (!version.exists()) {
    host::regain_access(sys::parent_of(path), S_IRWXU);
    const sys::Fd parent = undo::open_path(sys::parent_of(path), O_PATH | O_DIRECTORY);
    if (parent && ::unlinkat(parent.get(), sys::name_of(path).c_str(), 0) != 0 && errno != ENOENT)
      sys::throw_errno("remove", path);
    return;
  }
  place(path, [&](int dir, const std::string& name) {
    if (!version.is_file())
      return void(sys::check(::symlinkat(version.text.c_str(), dir, name.c_str()), "write", path));
    const sys::Fd file = sys::open_at(dir, name, O_WRONLY | O_CREAT | O_EXCL, 0600);
    sys::write_all(file.get(), version.text, path);
    for (off_t offset = 0; version.large && sys::check(::sendfile(file.get(), version.large->get(),
                                                                  &offset, size_t{1} << 30),
                                                       "write", path) > 0;) {
    }
    ::fchmod(file.get(), version.mode & ACCESSPERMS);
  });
}

void Editor::overwrite(const std::string& path, const std::string& text,
                       std::optional<mode_t> mode) const {
  const sys::Fd file = sys::open_at(AT_FDCWD, path, O_WRONLY | O_NONBLOCK);
  // Blank lines over the old tail first, so that a reader never meets half of an old line.
  std::string padded = text;
  padded.resize(std::max<size_t>(text.size(), sys::stat_of(file.get()).st_size), '\n');
  // On a full disk the file must keep its old text, not get half of the new.
  if (::fallocate(file.get(), FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(padded.size())) != 0 &&
      (errno == ENOSPC || errno == EDQUOT))
    sys::throw_errno("write", path);
  if (!sys::read_file_at(AT_FDCWD, path).value_or("").starts_with(text))
    sys::write_all(file.get(), padded, path);
  sys::check(::ftruncate(file.get(), static_cast<off_t>(text.size())), "write", path);
  if (mode) ::fchmod(file.get(), *mode & ACCESSPERMS);
}

bool remove_if_empty(const std::string& path) {
  const sys::Fd parent = undo::open_path(sys::parent_of(path), O_PATH | O_DIRECTORY);
  return parent && ::unlinkat(parent.get(), sys::name_of(path).c_str(), AT_REMOVEDIR) == 0;
}

}  // namespace jail::changes::guard
