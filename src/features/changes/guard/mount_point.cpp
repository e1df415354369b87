#include "features/changes/guard/mount_point.h"

#include <fcntl.h>

#include "features/changes/guard/placeholder.h"
#include "features/changes/undo/disk.h"
#include "host/walk.h"
#include "sys/files.h"

namespace jail::changes::guard {

MountPoint::MountPoint(sys::Fd file) : file_(std::move(file)) { note_state(); }

MountPoint MountPoint::at(const std::string& path) {
  return MountPoint(undo::open_path(path, O_PATH | O_NOFOLLOW));
}

void MountPoint::note_state() {
  if (file_) noted_ = sys::stat_of(file_.get());
}

bool MountPoint::is_at(const std::string& path) const {
  const auto there = sys::stat_at(AT_FDCWD, path);
  if (!file_ || !there) return !file_ && !there;
  return there->st_ino == noted_.st_ino && there->st_dev == noted_.st_dev;
}

bool MountPoint::is_unchanged(const std::string& path) const {
  if (!is_at(path)) return false;
  if (!file_) return true;
  const struct stat now = sys::stat_of(file_.get());
  return now.st_size == noted_.st_size &&
         host::nanoseconds(now.st_ctim) == host::nanoseconds(noted_.st_ctim);
}

bool MountPoint::is_placeholder() const {
  return file_ && guard::is_placeholder(sys::stat_of(file_.get()));
}

std::string MountPoint::location() const {
  const std::string path = file_ ? sys::read_link(AT_FDCWD, sys::proc_path(file_.get())) : "";
  return !path.empty() && is_at(path) ? path : "";
}

void MountPoint::mount(const Mounter& mounter, const std::string& source) {
  const std::string path = location();
  try {
    if (!path.empty()) mounter.mount(source, path);
    if (!path.empty() && !is_at(path)) mounter.unmount(path);
  } catch (const sys::Error&) {
    if (is_at(path)) throw;
  }
  if (path.empty() || !is_at(path))
    throw sys::Error("the file has been replaced outside the jail", {}, EEXIST);
  ++depth_;
}

void MountPoint::unmount(const Mounter& mounter) {
  const std::string path = depth_ > 0 && mounter.unmount ? location() : "";
  for (int depth = std::exchange(depth_, 0); depth > 0 && !path.empty(); --depth) {
    try {
      mounter.unmount(path);
    } catch (const sys::Error&) {
      return;  // The kernel has dropped it, or the file has left the jail's folders.
    }
  }
}

}  // namespace jail::changes::guard
