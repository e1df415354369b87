#include "sys/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>

#include "sys/faults.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/open_by_parts.h"
#include "sys/path.h"
#include "sys/text.h"

namespace jail::sys {

Fd try_open(int dir, const std::string& path, int flags, mode_t mode) {
  const open_how how{
      .flags = static_cast<unsigned>(flags | O_CLOEXEC),
      .mode = (flags & O_CREAT) != 0 ? mode : 0,
      .resolve = RESOLVE_NO_SYMLINKS | (path.starts_with('/') ? 0U : RESOLVE_BENEATH),
  };
  const char* name = path.empty() ? "." : path.c_str();
  const long fd = retry([&] { return ::syscall(SYS_openat2, dir, name, &how, sizeof how); });
  const bool is_refused = fd < 0 && errno == ENOSYS;
  Fd opened = is_refused ? open_by_parts(dir, path, flags, mode) : Fd(static_cast<int>(fd));
  if (!opened) throw_if_fault("open", path);
  return opened;
}

Fd open_at(int dir, const std::string& path, int flags, mode_t mode) {
  Fd fd = try_open(dir, path, flags, mode);
  if (!fd) throw_errno("open", path);
  return fd;
}

Fd open_directory(const std::string& real_path) {
  return open_at(AT_FDCWD, real_path, O_PATH | O_DIRECTORY);
}

std::optional<struct stat> stat_at(int dir, const std::string& path) {
  if (path.find('/') == std::string::npos && path != "..") {
    struct stat info {};
    if (::fstatat(dir, path.c_str(), &info, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) == 0) return info;
    throw_if_fault("inspect", path);
    return {};
  }
  const Fd fd = try_open(dir, path, O_PATH | O_NOFOLLOW);
  return fd ? std::optional(stat_of(fd.get())) : std::nullopt;
}

struct stat stat_of(int fd) {
  struct stat info {};
  check(::fstat(fd, &info), "inspect a file");
  return info;
}

std::string read_link(int dir, const std::string& name) {
  std::array<char, PATH_MAX> target;
  const ssize_t length = ::readlinkat(dir, name.c_str(), target.data(), target.size());
  if (length < 0) throw_if_fault("read the link", name);
  return {target.data(), static_cast<size_t>(std::max<ssize_t>(length, 0))};
}

std::string proc_path(int fd) { return sys::format("/proc/self/fd/{}", fd); }

std::string read_all(int fd, std::string_view name, size_t limit) {
  std::string data;
  std::array<char, 16384> buffer;
  for (;;) {
    const ssize_t count =
        check(retry([&] { return ::read(fd, buffer.data(), buffer.size()); }), "read", name);
    if (count == 0) return data;
    data.append(buffer.data(), count);
    if (data.size() > limit) {
      throw Error(sys::format("cannot read {}: it is larger than {} bytes", name, limit), {},
                  EFBIG);
    }
  }
}

void write_all(int fd, std::string_view data, std::string_view name) {
  while (!data.empty()) {
    data.remove_prefix(
        check(retry([&] { return ::write(fd, data.data(), data.size()); }), "write", name));
  }
}

namespace {

/// O_NONBLOCK, since opening a FIFO waits for a writer. Empty if the file does not exist.
Fd open_if_present(const std::string& path) {
  Fd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK));
  if (!fd && errno != ENOENT && errno != ENOTDIR) throw_errno("open", path);
  return fd;
}

const char* kind_of_special_file(mode_t mode) {
  if (S_ISDIR(mode)) return "a folder";
  if (S_ISLNK(mode)) return "a link";
  if (S_ISFIFO(mode)) return "a FIFO";
  return S_ISSOCK(mode) ? "a socket" : "a device";
}

/// Waits briefly for a FIFO's writer, and throws if none opens it. Returns the bytes that it had to
/// read to find that out.
std::string await_writer(int pipe, const std::string& path) {
  constexpr int kWriterTimeoutMs = 1000;  // For one that was started just before jail.
  pollfd event{.fd = pipe, .events = POLLIN};
  if (retry([&] { return ::poll(&event, 1, kWriterTimeoutMs); }) > 0) return "";
  char first = 0;
  const ssize_t count = ::read(pipe, &first, 1);
  if (count == 0) {
    throw Error(sys::format("cannot read {}: it is a FIFO that nothing writes to", path),
                "name a regular file, or start the writer first");
  }
  return count > 0 ? std::string(1, first) : "";
}

}  // namespace

void require_text_file(const struct stat& info, const std::string& path, size_t limit) {
  const bool is_null_device = S_ISCHR(info.st_mode) && info.st_rdev == makedev(1, 3);
  if (!S_ISREG(info.st_mode) && !is_null_device) {
    throw Error(sys::format("cannot read {}: it is {}, not a plain file", path,
                            kind_of_special_file(info.st_mode)),
                "replace it with one, or remove it");
  }
  if (static_cast<size_t>(info.st_size) > limit) {
    throw Error(sys::format("cannot read {}: it is larger than {} MiB", path, limit >> 20),
                "shorten it, or remove it", EFBIG);
  }
}

std::optional<std::string> read_file(const std::string& path) {
  const Fd fd = open_if_present(path);
  if (!fd) return {};
  require_text_file(stat_of(fd.get()), path);
  return read_all(fd.get(), path);
}

std::optional<std::string> read_input_file(const std::string& path) {
  const Fd fd = open_if_present(path);
  if (!fd) return {};
  const struct stat info = stat_of(fd.get());
  if (!S_ISFIFO(info.st_mode) && ::isatty(fd.get()) == 0) require_text_file(info, path);
  const std::string start = S_ISFIFO(info.st_mode) ? await_writer(fd.get(), path) : "";
  check(::fcntl(fd.get(), F_SETFL, 0), "read", path);
  return start + read_all(fd.get(), path);
}

std::string read_settings_file(const std::string& real_path, size_t limit) {
  const Fd fd = try_open(AT_FDCWD, real_path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  if (!fd) return "";
  const struct stat info = stat_of(fd.get());
  if (S_ISDIR(info.st_mode)) return "";
  require_text_file(info, real_path, limit);
  return read_all(fd.get(), real_path, limit);
}

std::optional<std::string> read_file_at(int dir, const std::string& path) {
  // O_NONBLOCK, or a planted FIFO would hang the open.
  const Fd fd = try_open(dir, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  if (!fd) return {};
  const struct stat info = stat_of(fd.get());
  if (!S_ISREG(info.st_mode) || static_cast<size_t>(info.st_size) > kMaxTextFileSize) return {};
  return read_all(fd.get(), path);
}

void write_file(const std::string& path, std::string_view data) {
  write_all(own(::open(path.c_str(), O_WRONLY | O_CLOEXEC), "open", path).get(), data, path);
}

void replace_file(int dir, const std::string& name, std::string_view data, mode_t mode) {
  const std::string temporary = ".jail-" + random_hex(8);
  const Fd fd = open_at(dir, temporary, O_WRONLY | O_CREAT | O_EXCL, mode);
  try {
    write_all(fd.get(), data, name);
    check(::renameat(dir, temporary.c_str(), dir, name.c_str()), "replace", name);
  } catch (const Error&) {
    ::unlinkat(dir, temporary.c_str(), 0);
    throw;
  }
}

std::vector<Entry> list_directory(int dir, const std::string& path) {
  return read_directory(try_open(dir, path, O_RDONLY | O_DIRECTORY).get());
}

std::vector<Entry> read_directory(int fd) {
  std::vector<Entry> entries;
  alignas(dirent64) std::array<char, 16384> buffer;
  ssize_t size = 0;
  while (fd >= 0 && (size = ::getdents64(fd, buffer.data(), buffer.size())) > 0) {
    for (ssize_t at = 0; at < size;) {
      const auto* record = reinterpret_cast<const dirent64*>(buffer.data() + at);
      at += record->d_reclen;
      Entry entry{record->d_name, record->d_type};
      if (entry.name == "." || entry.name == "..") continue;
      if (entry.type == DT_UNKNOWN) {
        const auto info = stat_at(fd, entry.name);
        if (!info) continue;
        entry.type = static_cast<unsigned char>(IFTODT(info->st_mode));
      }
      entries.push_back(std::move(entry));
    }
  }
  if (size < 0) throw_if_fault("list a folder");
  std::sort(entries.begin(), entries.end(), [](auto& a, auto& b) { return a.name < b.name; });
  return entries;
}

void make_directories(const std::string& path, mode_t mode) {
  if (::mkdir(path.c_str(), mode) == 0 || errno == EEXIST) return;
  if (errno != ENOENT) throw_errno("create", path);
  make_directories(parent_of(path), mode);
  if (::mkdir(path.c_str(), mode) != 0 && errno != EEXIST) throw_errno("create", path);
}

Fd make_directories_at(int dir, const std::string& path, mode_t mode) {
  constexpr int kFlags = O_PATH | O_DIRECTORY;
  if (Fd whole = try_open(dir, path, kFlags)) return whole;
  if (path.empty()) throw_errno("open a directory");
  const Fd parent = make_directories_at(dir, parent_of(path), mode);
  const std::string name = name_of(path);
  if (const auto there = stat_at(parent.get(), name); there && !S_ISDIR(there->st_mode)) {
    clear_name(parent.get(), name);
  }
  if (::mkdirat(parent.get(), name.c_str(), mode) != 0 && errno != EEXIST) {
    throw_errno("create", path);
  }
  return open_at(parent.get(), name, kFlags);
}

bool remove_file(const std::string& path) {
  if (::unlink(path.c_str()) == 0) return true;
  if (errno != ENOENT) throw_errno("remove", path);
  return false;
}

void clear_name(int dir, const std::string& name) {
  const auto there = stat_at(dir, name);
  if (!there) return;
  const bool holds_no_data =
      S_ISLNK(there->st_mode) || S_ISDIR(there->st_mode) || there->st_size == 0;
  if (holds_no_data &&
      ::unlinkat(dir, name.c_str(), S_ISDIR(there->st_mode) ? AT_REMOVEDIR : 0) == 0) {
    return;
  }
  const std::string aside = name + ".displaced-" + random_hex(4);
  if (::renameat(dir, name.c_str(), dir, aside.c_str()) != 0 && errno != ENOENT) {
    throw_errno("move aside", name);
  }
}

namespace {

/// Each level takes a descriptor and a stack frame, and a command can nest folders to any depth.
constexpr int kMaxRemovalDepth = 32;

/// Removes `name` and what is beneath it. Returns true if it moved a folder that was too deep up
/// into `top`, to be removed from there.
bool remove_levels(int dir, const std::string& name, int top, int depth) {
  if (::unlinkat(dir, name.c_str(), 0) == 0 || errno == ENOENT) return false;
  if (errno != EISDIR) throw_errno("remove", name);
  const Fd inner = try_open(dir, name, O_PATH | O_DIRECTORY);
  if (!inner && errno == ENOENT) return false;  // Another process is removing it too.
  if (!inner) throw_errno("open", name);
  ::chmod(proc_path(inner.get()).c_str(), 0700);
  if (depth == kMaxRemovalDepth) {
    check(::renameat(dir, name.c_str(), top, random_hex(8).c_str()), "remove", name);
    return true;
  }
  if (depth == 0) top = inner.get();
  bool moved = false;
  do {
    moved = false;
    for (const auto& entry : list_directory(inner.get()))
      moved = remove_levels(inner.get(), entry.name, top, depth + 1) || moved;
  } while (moved && depth == 0);
  if (::unlinkat(dir, name.c_str(), AT_REMOVEDIR) != 0 && errno != ENOENT) {
    throw_errno("remove", name);
  }
  return moved;
}

}  // namespace

void remove_tree(int dir, const std::string& name) { remove_levels(dir, name, -1, 0); }

}  // namespace jail::sys
