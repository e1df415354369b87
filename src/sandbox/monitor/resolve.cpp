#include "sandbox/monitor/resolve.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/statfs.h>
#include <sys/syscall.h>

#include <array>
#include <climits>

#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"
#include "sys/text.h"

namespace jail::sandbox::monitor {
namespace {

constexpr int kMaxLinks = 40;  // As in the kernel.
constexpr size_t kMaxPathSize = 65536;
constexpr uint64_t kProcRootInode = 1;

int stat_entry(int folder, const std::string& name, struct statx& info) {
  constexpr unsigned kWanted = STATX_TYPE | STATX_MODE | STATX_NLINK | STATX_INO | STATX_MNT_ID;
  info = {};
  return ::statx(folder, name.c_str(), AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH, kWanted, &info);
}

struct statx stat_file(int file) {
  struct statx info {};
  if (stat_entry(file, "", info) != 0) fail(errno);
  return info;
}

bool is_same(const struct statx& a, const struct statx& b) {
  return a.stx_ino == b.stx_ino && a.stx_dev_major == b.stx_dev_major &&
         a.stx_dev_minor == b.stx_dev_minor;
}

sys::Fd open_with(int folder, const std::string& path, uint64_t flags, uint64_t resolve) {
  const open_how how{.flags = flags | O_PATH | O_CLOEXEC, .resolve = resolve};
  return sys::Fd(static_cast<int>(::syscall(SYS_openat2, folder, path.c_str(), &how, sizeof how)));
}

bool is_in_proc(int folder) {
  struct statfs info {};
  return ::fstatfs(folder, &info) == 0 && info.f_type == PROC_SUPER_MAGIC;
}

/// "" if the path is longer than the kernel tells.
std::string short_path_of(int file) { return sys::read_link(AT_FDCWD, sys::proc_path(file)); }

std::string name_within(int parent, int folder) {
  const struct statx wanted = stat_file(folder);
  for (const auto& [name, type] : sys::list_directory(parent)) {
    struct statx info {};
    if (type == DT_DIR && stat_entry(parent, name, info) == 0 && is_same(info, wanted)) return name;
  }
  fail(EACCES);
}

std::string path_of_folder(int folder) {
  std::string beneath;
  sys::Fd parent;
  for (; beneath.size() < kMaxPathSize; folder = parent.get()) {
    if (const std::string path = short_path_of(folder); !path.empty()) return path + beneath;
    sys::Fd next = owned(::openat(folder, "..", O_PATH | O_CLOEXEC));
    beneath.insert(0, "/" + name_within(next.get(), folder));
    parent = std::move(next);
  }
  fail(ENAMETOOLONG);
}

/// The folders of a path and its last name. The root's name is ".".
std::pair<std::string, std::string> split_last(const std::string& path) {
  const size_t end = path.find_last_not_of('/') + 1;
  if (end == 0) return {"/", "."};
  const size_t start = path.rfind('/', end - 1) + 1;
  return {path.substr(0, start), path.substr(start, end - start)};
}

// NOLINTBEGIN(misc-no-recursion): each level is a symlink, and those are counted.
class Walk {
 public:
  explicit Walk(const Origin& origin) : origin_(origin) {}

  Place from(sys::Fd folder, const std::string& path, bool follows) {
    auto [folders, name] = split_last(path);
    if (!folders.empty()) folder = enter(std::move(folder), folders);
    Place place = step(std::move(folder), std::move(name), follows);
    place.ends_in_slash |= path.ends_with('/');
    place.passed_proc = passed_proc_;
    return place;
  }

 private:
  sys::Fd enter(sys::Fd folder, const std::string& path) {
    if (sys::Fd whole = open_with(folder.get(), path, O_DIRECTORY, RESOLVE_NO_SYMLINKS))
      return whole;
    // EACCES may come from /proc/PID/fd, which the origin can enter though this process cannot.
    if (errno != ELOOP && errno != EACCES) fail(errno);
    if (path.starts_with('/')) folder = owned(::open("/", O_PATH | O_CLOEXEC));
    for (auto& name : sys::split(path, '/')) {
      const Place next = step(std::move(folder), std::move(name), true, false);
      if (!next.is(S_IFDIR)) fail(next.exists() ? ENOTDIR : ENOENT);
      folder = next.open();
    }
    return folder;
  }

  Place step(sys::Fd folder, std::string name, bool follows, bool is_last = true) {
    Place place{std::move(folder), std::move(name)};
    if (stat_entry(place.folder.get(), place.name, place.info) != 0 && errno != ENOENT) {
      const int error = errno;
      if (error != EACCES || !follows || !is_own_descriptor(place)) fail(error);
      return jump(origin_.open(std::stoi(place.name)), is_last);
    }
    if (!follows || !place.is(S_IFLNK)) return place;
    if (++links_ > kMaxLinks) fail(ELOOP);
    std::string target;
    if (is_in_proc(place.folder.get())) {
      if (stat_file(place.folder.get()).stx_ino != kProcRootInode)
        return jump(open_magic_link(place), is_last);
      target = own_folder_in_proc(place.name);
    }
    if (target.empty()) target = sys::read_link(place.folder.get(), place.name);
    // It has been replaced since it was seen to be a link.
    if (target.empty()) return step(std::move(place.folder), std::move(place.name), true, is_last);
    return from(std::move(place.folder), target, true);
  }

  std::string own_folder_in_proc(const std::string& link) {
    passed_proc_ = true;
    if (link == "self") return std::to_string(origin_.process());
    if (link != "thread-self") return "";
    return sys::format("{}/task/{}", origin_.process(), origin_.thread());
  }

  bool is_own_descriptor(const Place& place) const {
    constexpr size_t kMaxDigits = 9;
    if (place.name.size() > kMaxDigits ||
        place.name.find_first_not_of("0123456789") != std::string::npos)
      return false;
    const std::string folder = short_path_of(place.folder.get());
    return folder.ends_with("/fd") &&
           sys::is_within(folder, sys::format("/proc/{}", origin_.process()));
  }

  /// The kernel lets a process follow its own links, so this one's have to be refused here.
  sys::Fd open_magic_link(const Place& link) const {
    const sys::Strings names = sys::split(short_path_of(link.folder.get()), '/');
    if (names.size() < 2 || names[0] != "proc") fail(EACCES);
    const bool is_origins = names[1] == std::to_string(origin_.process());
    if (!is_origins && ::access(("/proc/self/task/" + names[1]).c_str(), F_OK) == 0) fail(EACCES);
    if (is_origins && link.name == "cwd") return origin_.open(AT_FDCWD);
    return owned(::openat(link.folder.get(), link.name.c_str(), O_PATH | O_CLOEXEC));
  }

  Place jump(sys::Fd file, bool is_last) {
    passed_proc_ = true;
    if (is_last) return place_of(std::move(file));
    const struct statx info = stat_file(file.get());
    return {.nameless = std::move(file), .info = info};
  }

  const Origin& origin_;
  int links_ = 0;
  bool passed_proc_ = false;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

void fail(int error) { throw sys::Error("", {}, error); }

sys::Fd owned(long result) {
  if (result < 0) fail(errno);
  return sys::Fd(static_cast<int>(result));
}

std::string Place::full_path() const { return sys::join_path(path_of_folder(folder.get()), name); }

sys::Fd Place::open() const {
  return owned(nameless ? ::fcntl(nameless.get(), F_DUPFD_CLOEXEC, 0)
                        : ::openat(folder.get(), name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
}

Place place_in(sys::Fd folder, std::string name) {
  Place place{std::move(folder), std::move(name)};
  if (stat_entry(place.folder.get(), place.name, place.info) != 0 && errno != ENOENT) fail(errno);
  return place;
}

Place place_of(sys::Fd file) {
  const struct statx info = stat_file(file.get());
  const std::string path = short_path_of(file.get());
  Place named;
  if (path.starts_with('/') && path != "/") {
    named = {open_with(AT_FDCWD, sys::parent_of(path), O_DIRECTORY, RESOLVE_NO_SYMLINKS),
             sys::name_of(path)};
  } else if (path.empty() && S_ISDIR(info.stx_mode)) {
    named.folder = owned(::openat(file.get(), "..", O_PATH | O_CLOEXEC));
    named.name = name_within(named.folder.get(), file.get());
  }
  if (named.folder && stat_entry(named.folder.get(), named.name, named.info) == 0 &&
      is_same(named.info, info)) {
    return named;
  }
  return {.nameless = std::move(file), .info = info};
}

Place resolve(const Origin& origin, int folder, const std::string& path, bool follows) {
  return Walk(origin).from(path.starts_with('/') ? sys::Fd() : origin.open(folder), path, follows);
}

Place resolve(const Origin& origin, int folder, const std::string& path, bool follows,
              uint64_t flags) {
  const bool starts_at_root = path.starts_with('/') && (flags & RESOLVE_IN_ROOT) == 0;
  const sys::Fd start = starts_at_root ? sys::Fd() : origin.open(folder);
  const int at = starts_at_root ? AT_FDCWD : start.get();
  // A magic link would lead to this process's own files.
  flags |= RESOLVE_NO_MAGICLINKS;
  if (sys::Fd file = open_with(at, path, follows ? 0 : O_NOFOLLOW, flags))
    return place_of(std::move(file));
  if (errno != ENOENT) fail(errno);
  auto [folders, name] = split_last(path);
  sys::Fd parent = open_with(at, folders + ".", O_DIRECTORY, flags);
  if (!parent) fail(errno);
  Place place = place_in(std::move(parent), std::move(name));
  place.ends_in_slash = path.ends_with('/');
  return place;
}

}  // namespace jail::sandbox::monitor
