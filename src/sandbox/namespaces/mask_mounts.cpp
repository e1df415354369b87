#include "sandbox/namespaces/mask_mounts.h"

#include <fcntl.h>

#include <set>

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

void MaskMounts::renew(std::mutex& mutex) const {
  for (const plan::Mount& mount : spec_.mounts) {
    if (!mount.is_mask()) continue;
    const std::lock_guard lock(mutex);
    const sys::Fd target = sys::try_open(handles_.root, mount.target.substr(1), kPathOnly);
    if (!target || sys::is_mount_root(target.get())) continue;
    sys::Fd shown;
    if (mount.kind == Kind::file && !S_ISDIR(sys::stat_of(target.get()).st_mode))
      shown = sys::open_at(handles_.staging_dir, name_for(mount), kPathOnly);
    // If the file has been replaced again, that causes another call of renew().
    add(target.get(), mount.kind == Kind::protect ? target.get() : shown.get(), mount.writable);
  }
}

bool MaskMounts::add(int target, int shown, bool is_writable) const {
  const char* name = S_ISDIR(sys::stat_of(target).st_mode) ? "directory" : "file";
  const sys::Fd empty = shown < 0 ? sys::open_at(handles_.staging_dir, name, kPathOnly) : sys::Fd();
  return bind_in_jail(shown < 0 ? empty.get() : shown, target, is_writable, handles_);
}

}  // namespace jail::sandbox
