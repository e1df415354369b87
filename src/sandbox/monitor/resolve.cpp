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

/// The path of `file` from /proc/self/fd, or "" if it is longer than PATH_MAX.
std::string short_path_of(int file) {
  static const sys::Fd descriptors = owned(::open("/proc/self/fd", O_PATH | O_CLOEXEC));
  return sys::read_link(descriptors.get(), std::to_string(file));
}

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

/// True if a folder on the way to `path` cannot be searched, and lies in the mount `mount_id`. A
/// file from outside the jail is in none of this process's mounts.
bool is_unsearchable_in(std::string path, uint64_t mount_id) {
  if (!path.starts_with('/') || path.ends_with(" (deleted)")) return false;
  for (bool is_above = false; path != "/"; path = sys::parent_of(path), is_above = true) {
    if (const sys::Fd found = open_with(AT_FDCWD, path, O_NOFOLLOW, RESOLVE_NO_SYMLINKS))
      return is_above && stat_file(found.get()).stx_mnt_id == mount_id;
    if (errno != EACCES) break;
  }
  return false;
}

/// The folders of a path and its last name. The root's name is ".".
std::pair<std::string, std::string> split_last(const std::string& path) {
  const size_t end = path.find_last_not_of('/') + 1;
  if (end == 0) return {"/", "."};
  const size_t start = path.rfind('/', end - 1) + 1;
  return {path.substr(0, start), path.substr(start, end - start)};
}

/// Fails as O_CREAT does for a slash after `name`, which the kernel then does not look up.
void refuse_slash_after(int folder, const std::string& name) {
  if (name == "." || name == "..") return;
  struct statx info {};
  fail(stat_entry(folder, ".", info) != 0 ? errno : EISDIR);
}

// NOLINTBEGIN(misc-no-recursion): each level is a symlink, and those are counted.
class Walk {
 public:
  Walk(const Origin& origin, const Lookup& lookup) : origin_(origin), lookup_(lookup) {}

  Place from(sys::Fd folder, const std::string& path, bool follows, bool is_last) {
    auto [folders, name] = split_last(path);
    if (!folders.empty()) folder = enter(std::move(folder), folders);
    if (is_last && lookup_.creates && path.ends_with('/')) refuse_slash_after(folder.get(), name);
    Place place = step(std::move(folder), std::move(name), follows, is_last);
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

  Place step(sys::Fd folder, std::string name, bool follows, bool is_last) {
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
    return from(std::move(place.folder), target, true, is_last);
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

  /// The kernel would let the monitor follow the links in its own /proc/PID, so they are refused
  /// here.
  sys::Fd open_magic_link(const Place& link) const {
    const sys::Strings names = sys::split(short_path_of(link.folder.get()), '/');
    if (names.size() < 2 || names[0] != "proc") fail(EACCES);
    const bool is_origins = names[1] == std::to_string(origin_.process());
    if (!is_origins && ::access(("/proc/self/task/" + names[1]).c_str(), F_OK) == 0) fail(EACCES);
    if (is_origins && link.name == "cwd") return origin_.open(AT_FDCWD);
    if (is_own_descriptor(link)) return origin_.open(std::stoi(link.name));
    return owned(::openat(link.folder.get(), link.name.c_str(), O_PATH | O_CLOEXEC));
  }

  Place jump(sys::Fd file, bool is_last) {
    if ((lookup_.flags & RESOLVE_NO_MAGICLINKS) != 0) fail(ELOOP);
    passed_proc_ = true;
    if (is_last) return place_of(std::move(file));
    const struct statx info = stat_file(file.get());
    return {.nameless = std::move(file), .info = info};
  }

  const Origin& origin_;
  const Lookup& lookup_;
  int links_ = 0;
  bool passed_proc_ = false;
};
// NOLINTEND(misc-no-recursion)

/// With flags that keep a path from /proc/self, the kernel can resolve it for this process.
Place resolve_by_kernel(int start, std::string path, const Lookup& lookup) {
  // A magic link would lead to this process's own files.
  const uint64_t flags = lookup.flags | RESOLVE_NO_MAGICLINKS;
  for (int links = 0; links <= kMaxLinks; ++links) {
    auto [folders, name] = split_last(path);
    sys::Fd parent = open_with(start, folders + ".", O_DIRECTORY, flags);
    if (!parent) fail(errno);
    if (lookup.creates && path.ends_with('/')) refuse_slash_after(parent.get(), name);
    if (sys::Fd file = open_with(start, path, lookup.follows ? 0 : O_NOFOLLOW, flags))
      return place_of(std::move(file));
    // The file may have to be made, also at the end of a symlink.
    const int error = errno;
    Place place = place_in(std::move(parent), std::move(name));
    if (!place.exists() && error == ENOENT) return place;
    if (!lookup.creates || !lookup.follows || !place.is(S_IFLNK) || error == EXDEV ||
        (flags & RESOLVE_NO_SYMLINKS) != 0 || is_in_proc(place.folder.get())) {
      fail(error);
    }
    const std::string target = sys::read_link(place.folder.get(), place.name);
    if (!target.empty()) path = target.starts_with('/') ? target : folders + target;
  }
  fail(ELOOP);
}

}  // namespace

void fail(int error) { throw sys::Error("", {}, error); }

sys::Fd owned(long result) {
  if (result < 0) fail(errno);
  return sys::Fd(static_cast<int>(result));
}

std::string Place::full_path() const {
  return nameless ? unsearchable_path : sys::join_path(path_of_folder(folder.get()), name);
}

sys::Fd Place::open() const {
  return owned(nameless ? ::fcntl(nameless.get(), F_DUPFD_CLOEXEC, 0)
                        : ::openat(folder.get(), name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
}

bool is_same_file(const struct statx& a, const struct statx& b) {
  return is_same(a, b) && a.stx_mnt_id == b.stx_mnt_id;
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
  return {.nameless = std::move(file),
          .info = info,
          .unsearchable_path = is_unsearchable_in(path, info.stx_mnt_id) ? path : ""};
}

Place resolve(const Origin& origin, int folder, const std::string& path, const Lookup& lookup) {
  if (path.empty()) fail(ENOENT);
  const bool starts_at_root = path.starts_with('/') && (lookup.flags & RESOLVE_IN_ROOT) == 0;
  sys::Fd start = starts_at_root ? sys::Fd() : origin.open(folder);
  if ((lookup.flags & ~uint64_t{RESOLVE_NO_MAGICLINKS | RESOLVE_CACHED}) != 0)
    return resolve_by_kernel(starts_at_root ? AT_FDCWD : start.get(), path, lookup);
  return Walk(origin, lookup).from(std::move(start), path, lookup.follows, true);
}

}  // namespace jail::sandbox::monitor
