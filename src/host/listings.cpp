#include "host/listings.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include <ctime>
#include <map>
#include <mutex>
#include <tuple>

namespace jail::host {
namespace {

constexpr size_t kMaxNames = 8192;
/// A folder that changed more recently than this is not cached: another change within the same tick
/// of the filesystem's clock would leave the ctime as it is.
constexpr time_t kMinAgeSeconds = 2;

/// Network and FUSE filesystems may report an old ctime, or none of their own.
bool has_reliable_ctime(int folder) {
  struct statfs info {};
  if (::fstatfs(folder, &info) != 0) return false;
  const auto type = static_cast<uint32_t>(info.f_type);
  return type == EXT4_SUPER_MAGIC || type == XFS_SUPER_MAGIC || type == BTRFS_SUPER_MAGIC ||
         type == TMPFS_MAGIC || type == F2FS_SUPER_MAGIC;
}

auto version_of(const struct stat& info) {
  return std::tuple(info.st_dev, info.st_ino, info.st_ctim.tv_sec, info.st_ctim.tv_nsec);
}

}  // namespace

std::vector<sys::Entry> list_folder(const std::string& path, const struct stat& info) {
  static std::mutex mutex;
  static std::map<decltype(version_of(info)), std::vector<sys::Entry>> known;
  static size_t names = 0;
  const std::lock_guard lock(mutex);
  if (const auto listing = known.find(version_of(info)); listing != known.end())
    return listing->second;

  const sys::Fd folder = sys::try_open(AT_FDCWD, path, O_RDONLY | O_DIRECTORY);
  std::vector<sys::Entry> entries = sys::read_directory(folder.get());
  if (folder && names + entries.size() < kMaxNames &&
      info.st_ctim.tv_sec + kMinAgeSeconds < std::time(nullptr) &&
      has_reliable_ctime(folder.get()) &&
      version_of(sys::stat_of(folder.get())) == version_of(info)) {
    names += entries.size() + 1;
    known.emplace(version_of(info), entries);
  }
  return entries;
}

}  // namespace jail::host
