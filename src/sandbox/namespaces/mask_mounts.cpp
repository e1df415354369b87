#include "sandbox/namespaces/mask_mounts.h"

#include <fcntl.h>
#include <sched.h>

#include <set>

#include "sandbox/checks.h"
#include "sys/files.h"
#include "sys/hash.h"
#include "sys/mounts.h"
#include "sys/path.h"

namespace jail::sandbox {
namespace {

using Kind = plan::Mount::Kind;
constexpr int kPathOnly = O_PATH | O_NOFOLLOW;

/// Masks with the same content share one file.
std::string name_for(const plan::Mount& mount) { return "file-" + sys::sha256_hex(mount.source); }

sys::Fd clone_read_only(int dir, const std::string& name) {
  return sys::clone_tree(sys::open_at(dir, name, kPathOnly).get(), sys::kReadOnly, name);
}

bool is_mount_root(int fd) {
  struct statx info {};
  return ::statx(fd, "", AT_EMPTY_PATH, 0, &info) == 0 &&
         (info.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

}  // namespace

void make_empty_masks(int staging_dir) {
  sys::check(::mknodat(staging_dir, "file", S_IFREG, 0), "create a mask");
  sys::check(::mkdirat(staging_dir, "directory", 0), "create a mask");
}

sys::Fd empty_mask(int staging_dir, bool directory) {
  return clone_read_only(staging_dir, directory ? "directory" : "file");
}

void prepare_mask(const plan::Mount& mount, int staging_dir) {
  if (mount.kind != Kind::file) return;
  const mode_t mode = mount.source.starts_with("#!") ? 0755 : 0644;
  sys::write_all(sys::open_at(staging_dir, name_for(mount), O_WRONLY | O_CREAT, mode).get(),
                 mount.source, mount.target);
}

void mount_mask(const plan::Mount& mount, int root, int staging_dir) {
  const sys::Fd target = sys::try_open(root, mount.target.substr(1), kPathOnly);
  if (!target) {
    if (errno == ENOENT) return;
    sys::throw_errno("mask", mount.target);
  }
  const bool directory = S_ISDIR(sys::stat_of(target.get()).st_mode);
  const sys::Fd mask =
      mount.kind == Kind::protect ? sys::clone_tree(target.get(), sys::kReadOnly, mount.target)
      : mount.kind == Kind::hide || directory
          ? empty_mask(staging_dir, directory)
          : sys::clone_tree(sys::open_at(staging_dir, name_for(mount), kPathOnly).get(),
                            mount.writable ? 0 : sys::kReadOnly, mount.target);
  sys::attach(mask.get(), target.get(), mount.target);
}

sys::Strings MaskMounts::folders() const {
  std::set<std::string> folders;
  for (const auto& mount : spec_.mounts) {
    if (mount.is_mask()) folders.insert(sys::parent_of(mount.target));
  }
  return {folders.begin(), folders.end()};
}

void MaskMounts::renew() const {
  std::vector<const plan::Mount*> bare;
  for (const plan::Mount& mount : spec_.mounts) {
    if (!mount.is_mask()) continue;
    const sys::Fd target = sys::try_open(handles_.root, mount.target.substr(1), kPathOnly);
    if (target && !is_mount_root(target.get())) bare.push_back(&mount);
  }
  if (bare.empty()) return;
  // This needs a child process: init has dropped its capabilities, and setns(2) into a user
  // namespace requires a process with one thread.
  const Check result = try_in_child("", [&] {
    sys::check(::setns(handles_.user_namespace, CLONE_NEWUSER), "join the jail");
    sys::check(::setns(handles_.mount_namespace, CLONE_NEWNS), "join the jail");
    for (const plan::Mount* mount : bare) {
      try {
        mount_mask(*mount, handles_.root, handles_.staging_dir);
      } catch (const sys::Error& error) {
        // The file was replaced again, which causes another call of renew().
        if (error.code() != ENOENT) throw;
      }
    }
    return "";
  });
  if (!result.ok) throw sys::Error(result.detail);
}

}  // namespace jail::sandbox
