#include "features/changes/guard/edit.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/sendfile.h>

#include <cstdio>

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
  if (sys::Fd folder = sys::try_open(AT_FDCWD, path, O_PATH | O_DIRECTORY)) return folder;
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
  const std::string draft = ".jail-" + sys::random_hex(8);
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

void Editor::write(const std::string& path, int source, mode_t mode) const {
  place(path, [&](int dir, const std::string& name) {
    const sys::Fd file = sys::open_at(dir, name, O_WRONLY | O_CREAT | O_EXCL, 0600);
    while (source >= 0 && sys::check(::sendfile(file.get(), source, nullptr, size_t{1} << 30),
                                     "write", path) > 0) {
    }
    ::fchmod(file.get(), mode & 0777);
  });
}

void Editor::link(const std::string& path, const std::string& target) const {
  place(path, [&](int dir, const std::string& name) {
    sys::check(::symlinkat(target.c_str(), dir, name.c_str()), "write", path);
  });
}

void Editor::put(const Store& store, const std::string& path, const Content& content) const {
  if (!content.exists()) {
    host::regain_access(sys::parent_of(path), S_IRWXU);
    const sys::Fd parent = sys::try_open(AT_FDCWD, sys::parent_of(path), O_PATH | O_DIRECTORY);
    if (parent && ::unlinkat(parent.get(), sys::name_of(path).c_str(), 0) != 0 && errno != ENOENT)
      sys::throw_errno("remove", path);
    return;
  }
  const sys::Fd object = store.open(content);
  if (!object)
    throw sys::Error(sys::format("cannot write {}: it was too large to keep a copy of", path));
  content.is_file() ? write(path, object.get(), content.mode)
                    : link(path, sys::read_all(object.get(), path));
}

void Editor::overwrite(const std::string& path, const std::string& text) const {
  const sys::Fd file = sys::open_at(AT_FDCWD, path, O_WRONLY | O_NONBLOCK);
  // Blank lines over the old tail first, so that a reader never meets half of an old line.
  std::string padded = text;
  padded.resize(std::max<size_t>(text.size(), sys::stat_of(file.get()).st_size), '\n');
  sys::write_all(file.get(), padded, path);
  sys::check(::ftruncate(file.get(), static_cast<off_t>(text.size())), "write", path);
}

void Editor::copy_tree(const std::string& from, const std::string& to,
                       const std::function<Copy(const std::string&, bool)>& choose) const {
  const sys::Fd handle = sys::try_open(AT_FDCWD, from, O_PATH | O_NOFOLLOW);
  const mode_t mode = handle ? sys::stat_of(handle.get()).st_mode : 0;
  const Copy how = handle ? choose(from, S_ISDIR(mode)) : Copy::nothing;
  if (how == Copy::nothing) return;
  if (S_ISLNK(mode)) return link(to, sys::read_link(handle.get(), ""));
  if (S_ISREG(mode)) {
    const sys::Fd file = sys::try_open(AT_FDCWD, from, O_RDONLY | O_NONBLOCK);
    if (file) write(to, how == Copy::whole ? file.get() : -1, mode);
  }
  if (!S_ISDIR(mode)) return;
  make_directories(to);
  if (how == Copy::placeholder) return;
  for (const auto& entry : sys::list_directory(handle.get())) {
    // Deciding before opening keeps a folder of git's sample hooks cheap.
    const std::string path = sys::join_path(from, entry.name);
    if (choose(path, entry.type == DT_DIR) != Copy::nothing)
      copy_tree(path, sys::join_path(to, entry.name), choose);
  }
}

void Editor::move_tree(const std::string& from, const std::string& to) const {
  const sys::Fd source = sys::open_directory(sys::parent_of(from));
  const sys::Fd target = make_directories(sys::parent_of(to));
  if (::renameat(source.get(), sys::name_of(from).c_str(), target.get(),
                 sys::name_of(to).c_str()) != 0) {
    copy_tree(from, to, [](const std::string&, bool) { return Copy::whole; });
  }
}

void prune_empty(std::string folder, const std::function<bool(const std::string&)>& may) {
  for (; may(folder); folder = sys::parent_of(folder)) {
    const sys::Fd parent = sys::try_open(AT_FDCWD, sys::parent_of(folder), O_PATH | O_DIRECTORY);
    if (::unlinkat(parent.get(), sys::name_of(folder).c_str(), AT_REMOVEDIR) != 0) return;
  }
}

}  // namespace jail::changes::guard
