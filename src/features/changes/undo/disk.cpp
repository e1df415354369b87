#include "features/changes/undo/disk.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <array>
#include <climits>
#include <cstdio>

#include "host/walk.h"
#include "sys/faults.h"
#include "sys/files.h"
#include "sys/hash.h"
#include "sys/path.h"

namespace jail::changes::undo {
namespace {

using Type = Item::Type;
constexpr int64_t kSecond = 1000000000;

bool is_settled(const timespec& changed) {
  timespec now{};
  ::clock_gettime(CLOCK_REALTIME_COARSE, &now);
  // Some filesystems count in steps of up to two seconds.
  return host::nanoseconds(changed) + (changed.tv_nsec == 0 ? 2 * kSecond : 0) <
         host::nanoseconds(now);
}

/// Hashes `from`, and writes it to `to` unless that is -1.
std::string pass_through(int from, int to) {
  std::array<char, 65536> buffer;
  off_t offset = 0;
  return sys::sha256_hex_of([&] {
    const ssize_t count =
        sys::check(sys::retry([&] { return ::pread(from, buffer.data(), buffer.size(), offset); }),
                   "read a file");
    offset += count;
    const std::string_view piece(buffer.data(), count);
    if (to >= 0) sys::write_all(to, piece, "a file");
    return piece;
  });
}

/// Returns the SHA-256.
std::string write_pending(int dir, const Item& item, int content) {
  const sys::Fd file = sys::open_at(dir, kPendingName, O_RDWR | O_CREAT | O_EXCL, 0600);
  std::string id = copy_content(content, file.get());
  if (item.source.empty() && id != item.id) throw sys::Error("its recorded content is damaged");
  sys::check(::fchmod(file.get(), item.mode & 01777), "set its mode");
  const std::array<timespec, 2> times = {
      {{0, UTIME_OMIT}, {item.mtime / kSecond, item.mtime % kSecond}}};
  if (item.mtime > 0) ::futimens(file.get(), times.data());
  return id;
}

void give(int dir, const char* name, host::Ids owner) {
  if (owner.uid != ::geteuid())
    sys::check(::fchownat(dir, name, owner.uid, owner.gid, AT_SYMLINK_NOFOLLOW), "set its owner");
}

}  // namespace

Item::Type type_of(mode_t mode) {
  if (S_ISREG(mode)) return Type::file;
  if (S_ISDIR(mode)) return Type::folder;
  if (S_ISLNK(mode)) return Type::link;
  return S_ISFIFO(mode) ? Type::pipe : Type::missing;
}

int64_t clock_now() {
  timespec now{};
  ::clock_gettime(CLOCK_REALTIME, &now);
  return host::nanoseconds(now);
}

sys::Fd open_path(const std::string& path, int flags) {
  sys::Fd dir(AT_FDCWD);
  size_t from = 0;
  while (path.size() - from >= PATH_MAX) {
    const size_t slash = path.rfind('/', from + PATH_MAX - 1);
    if (slash == std::string::npos || slash <= from) break;
    dir = sys::try_open(dir.get(), path.substr(from, slash - from), O_PATH | O_DIRECTORY);
    if (!dir) return dir;
    from = slash + 1;
  }
  return sys::try_open(dir.get(), from == 0 ? path : path.substr(from), flags);
}

sys::Fd open_file(const std::string& path) {
  sys::Fd file = open_path(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  if (file && !S_ISREG(sys::stat_of(file.get()).st_mode)) file.reset();
  return file;
}

sys::Fd file_in_memory(std::string_view text) {
  sys::Fd file = sys::own(::memfd_create("copy", MFD_CLOEXEC), "make a file in memory");
  sys::write_all(file.get(), text, "a file in memory");
  ::lseek(file.get(), 0, SEEK_SET);
  return file;
}

Item look_at(int dir, const std::string& name) {
  struct stat info {};
  if (::fstatat(dir, name.c_str(), &info, AT_SYMLINK_NOFOLLOW) != 0)
    sys::throw_if_fault("inspect", name);
  if (type_of(info.st_mode) == Type::missing) return {};
  return {type_of(info.st_mode),
          is_settled(info.st_ctim),
          info.st_mode & 07777,
          static_cast<uint64_t>(info.st_size),
          info.st_ino,
          host::nanoseconds(info.st_mtim),
          host::nanoseconds(info.st_ctim),
          S_ISLNK(info.st_mode) ? sys::read_link(dir, name) : ""};
}

Item look_at(const std::string& path) {
  const sys::Fd parent = open_path(sys::parent_of(path), O_PATH | O_DIRECTORY);
  return parent ? look_at(parent.get(), sys::name_of(path)) : Item();
}

std::string copy_content(int from, int to) {
  return ::ioctl(to, FICLONE, from) == 0 ? hash_content(to) : pass_through(from, to);
}

std::string hash_content(int file) { return pass_through(file, -1); }

Loans::~Loans() {
  for (auto loan = modes_.rbegin(); loan != modes_.rend(); ++loan) {
    try {
      if (const sys::Fd handle = open_path(loan->first, O_PATH))
        ::chmod(sys::proc_path(handle.get()).c_str(), loan->second);
    } catch (const sys::Error&) {
      continue;  // Its owner keeps the rights that were lent.
    }
  }
}

void Loans::take(const std::string& path, mode_t rights) {
  const std::lock_guard lock(mutex_);
  sys::Fd handle = open_path(path, O_PATH);
  if (!handle && errno == EACCES && path != "/") {
    take(sys::parent_of(path), S_IXUSR);
    handle = open_path(path, O_PATH);
  }
  if (!handle || ::geteuid() == 0) return;
  const mode_t mode = sys::stat_of(handle.get()).st_mode & 07777;
  if ((mode & rights) != rights &&
      ::chmod(sys::proc_path(handle.get()).c_str(), mode | rights) == 0)
    modes_.emplace(path, mode);
}

void Loans::leave(const std::string& path, const Item& made) {
  modes_.erase(path);
  if (made.is_folder()) modes_[path] = made.mode & 03777;
}

Item Loans::look_at(const std::string& path) {
  errno = 0;
  Item item = undo::look_at(path);
  if (!item.exists() && errno == EACCES) {
    take(sys::parent_of(path), S_IXUSR);
    item = undo::look_at(path);
  }
  const std::lock_guard lock(mutex_);
  if (const auto loan = modes_.find(path); loan != modes_.end() && item.is_folder())
    item.mode = loan->second;
  return item;
}

sys::Fd Loans::open_file(const std::string& path) {
  if (sys::Fd file = undo::open_file(path); file || errno != EACCES) return file;
  take(sys::parent_of(path), S_IXUSR);
  Loans brief;
  brief.take(path, S_IRUSR);
  return undo::open_file(path);
}

std::optional<Item> restore_linked_file(const std::string& path, const Item& item, int content) {
  const sys::Fd handle = open_path(path, O_PATH | O_NOFOLLOW);
  if (!handle) return {};
  const struct stat info = sys::stat_of(handle.get());
  if (!S_ISREG(info.st_mode) || info.st_nlink < 2 || info.st_ino != item.inode ||
      hash_content(content) != item.id)
    return {};
  sys::Fd file;
  {
    Loans loans;
    loans.take(path, S_IRUSR | S_IWUSR);
    file.reset(::open(sys::proc_path(handle.get()).c_str(), O_RDWR | O_CLOEXEC));
  }
  if (!file) return {};
  // `content` may be this very file, if only its mode has changed.
  if (hash_content(file.get()) != item.id) {
    const auto size = static_cast<off_t>(item.size);
    if (size > 0 && ::fallocate(file.get(), FALLOC_FL_KEEP_SIZE, 0, size) != 0 &&
        errno != EOPNOTSUPP)
      sys::throw_errno("make room for it");
    pass_through(content, file.get());
    sys::check(::ftruncate(file.get(), size), "set its size");
  }
  sys::check(::fchmod(file.get(), item.mode & 0777), "set its mode");
  Item made = look_at(path);
  made.id = item.id;
  return made;
}

Item make_item(int dir, const std::string& name, const Item& item, int content, host::Ids owner) {
  if (item.is_folder()) {
    if (look_at(dir, name).is_folder()) return item;
    ::unlinkat(dir, name.c_str(), 0);
    sys::check(::mkdirat(dir, name.c_str(), 0700), "make the folder");
    give(dir, name.c_str(), owner);
    return item;
  }
  ::unlinkat(dir, kPendingName, 0);
  try {
    const std::string id = item.is_file() ? write_pending(dir, item, content) : item.id;
    if (item.type == Type::link)
      sys::check(::symlinkat(id.c_str(), dir, kPendingName), "make the link");
    if (item.type == Type::pipe) {
      const mode_t umask = ::umask(0);
      const int result = ::mkfifoat(dir, kPendingName, item.mode & 01777);
      ::umask(umask);
      sys::check(result, "make the pipe");
    }
    give(dir, kPendingName, owner);
    if (look_at(dir, name).is_folder())
      sys::check(::unlinkat(dir, name.c_str(), AT_REMOVEDIR), "remove the folder that is there");
    sys::check(::renameat(dir, kPendingName, dir, name.c_str()), "put it in place");
    Item made = look_at(dir, name);
    made.id = id;
    return made;
  } catch (const sys::Error&) {
    ::unlinkat(dir, kPendingName, 0);
    throw;
  }
}

}  // namespace jail::changes::undo
