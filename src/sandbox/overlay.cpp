#include "sandbox/overlay.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/xattr.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "sandbox/checks.h"
#include "sandbox/in_root.h"
#include "sys/files.h"
#include "sys/hash.h"
#include "sys/mounts.h"
#include "sys/path.h"

namespace jail::sandbox {
namespace {

/// The folders are named by /proc/self/fd paths, since overlayfs options cannot hold a ":" or a
/// long path.
sys::Fd mount_overlay(const std::string& lower, const std::string& layer, uint64_t flags,
                      const char* option) {
  const sys::Fd below = sys::open_directory(lower);
  const sys::Fd files = sys::open_directory(layer + "/files");
  const sys::Fd work = sys::open_directory(layer + "/work");
  return sys::new_filesystem("overlay",
                             {{"lowerdir", sys::proc_path(below.get())},
                              {"upperdir", sys::proc_path(files.get())},
                              {"workdir", sys::proc_path(work.get())},
                              {"userxattr", ""},
                              // The last run's overlay may not be unmounted yet.
                              {"index", "off"},
                              {option, ""}},
                             flags);
}

bool rename_to_free_name(int from, const std::string& name, int to, const std::string& new_name) {
  return ::renameat2(from, name.c_str(), to, new_name.c_str(), RENAME_NOREPLACE) == 0;
}

/// From outside the jail's mount namespace, a rename would succeed on a mount point and expose the
/// file beneath the mount.
bool is_mount_point(int dir, const std::string& name) {
  struct statx info {};
  return ::statx(dir, name.c_str(), AT_SYMLINK_NOFOLLOW, 0, &info) != 0 ||
         (info.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

/// Like rename(2), but a folder of the lower layer is moved one entry at a time.
void move_item(int from, const std::string& name, int to, const std::string& new_name) {
  if (is_mount_point(from, name) || rename_to_free_name(from, name, to, new_name)) return;
  if (errno != EXDEV && errno != EACCES) sys::throw_errno("move", name);
  const sys::Fd old = sys::open_at(from, name, O_PATH | O_DIRECTORY);
  const struct stat info = sys::stat_of(old.get());
  sys::check(::mkdirat(to, new_name.c_str(), 0700), "make", new_name);
  const sys::Fd made = sys::open_at(to, new_name, O_RDONLY | O_DIRECTORY);
  std::ignore = ::fchown(made.get(), info.st_uid, info.st_gid);
  if ((info.st_mode & S_IRWXU) != S_IRWXU) ::chmod(sys::proc_path(old.get()).c_str(), S_IRWXU);
  try {
    for (const auto& entry : sys::list_directory(old.get()))
      move_item(old.get(), entry.name, made.get(), entry.name);
  } catch (const sys::Error&) {
    for (const auto& entry : sys::list_directory(made.get()))
      rename_to_free_name(made.get(), entry.name, old.get(), entry.name);
    ::unlinkat(to, new_name.c_str(), AT_REMOVEDIR);
    ::chmod(sys::proc_path(old.get()).c_str(), info.st_mode & 07777);
    throw;
  }
  const std::array<timespec, 2> times = {info.st_atim, info.st_mtim};
  ::futimens(made.get(), times.data());
  ::fchmod(made.get(), info.st_mode & 07777);
  sys::check(::unlinkat(from, name.c_str(), AT_REMOVEDIR), "remove", name);
}

}  // namespace

sys::Fd new_overlay(const std::string& lower, const std::string& layer, uint64_t flags) {
  return mount_overlay(lower, layer, flags, "rw");
}

bool can_overlay(const std::string& lower, const std::string& scratch) {
  const host::Ids ids{::geteuid(), ::getegid()};
  // overlayfs cannot copy up a file whose owner is not mapped in the jail's user namespace.
  const auto owner = sys::stat_at(AT_FDCWD, lower);
  if (!owner || (ids.uid != 0 && ids != host::Ids{owner->st_uid, owner->st_gid})) return false;
  for (const char* name : {"/files", "/work"}) sys::make_directories(scratch + name);
  if (::setxattr((scratch + "/work").c_str(), "user.jail", "", 0, 0) != 0) return false;
  const auto attempt = [&] {
    enter_namespaces(CLONE_NEWNS);
    // Without "volatile", unmounting would sync the whole filesystem.
    mount_overlay(lower, scratch, 0, "volatile");
    return "";
  };
  return try_in_child("", attempt).ok;
}

void make_renamable(const plan::LaunchSpec& spec, int root, const std::string& path) {
  const std::string whole = path.substr(0, path.find_last_not_of('/') + 1);
  const std::string name = sys::name_of(whole);
  const sys::Fd parent = open_in(root, sys::parent_of(whole), RESOLVE_NO_MAGICLINKS, O_DIRECTORY);
  const auto info = parent && name != "." && name != ".." && !name.empty()
                        ? sys::stat_at(parent.get(), name)
                        : std::nullopt;
  if (!info || !S_ISDIR(info->st_mode)) return;

  const std::string real =
      sys::join_path(sys::read_link(AT_FDCWD, sys::proc_path(parent.get())), name);
  const plan::Mount* mount = plan::enclosing(spec.mounts, real);
  const auto lies_in_it = [&](const plan::Mount& other) {
    return sys::is_within(other.target, real);
  };
  if (mount == nullptr || !mount->layer.is_overlay ||
      std::any_of(spec.mounts.begin(), spec.mounts.end(), lies_in_it))
    return;
  if (!sys::stat_at(AT_FDCWD, real)) return;  // The lower layer has none of it.

  const std::string aside = ".jail-moving-" + sys::random_hex(4);
  move_item(parent.get(), name, parent.get(), aside);
  rename_to_free_name(parent.get(), aside, parent.get(), name);
}

}  // namespace jail::sandbox
