#include "features/secret_files/search_listing.h"

#include <linux/magic.h>
#include <sys/vfs.h>
#include <cstring>
#include <ctime>

#include "features/secret_files/search_cache.h"
#include "host/walk.h"

namespace jail::secret_files {

bool has_stamp(Listed kind) { return kind == Listed::harmless_file || kind == Listed::secret_file; }

std::optional<ListedEntry> take_entry(std::string_view& listing) {
  const size_t end = listing.find('\0');
  if (end == std::string_view::npos || end < 2) return {};
  ListedEntry entry{static_cast<Listed>(listing[0]), listing.substr(1, end - 1)};
  const size_t size = end + 1 + (has_stamp(entry.kind) ? sizeof entry.stamp : 0);
  if (size > listing.size()) return {};
  std::memcpy(&entry.stamp, listing.data() + end + 1, size - end - 1);
  listing.remove_prefix(size);
  return entry;
}

void put_entry(std::string& listing, const ListedEntry& entry) {
  listing.append(1, static_cast<char>(entry.kind)).append(entry.name).append(1, '\0');
  if (has_stamp(entry.kind))
    listing.append(reinterpret_cast<const char*>(&entry.stamp), sizeof entry.stamp);
}

Filesystem filesystem_of(int folder) {
  struct statfs info {};
  if (::fstatfs(folder, &info) != 0) return Filesystem::unreliable;
  switch (static_cast<uint32_t>(info.f_type)) {
    case EXT4_SUPER_MAGIC:
    case XFS_SUPER_MAGIC:
    case BTRFS_SUPER_MAGIC:
    case TMPFS_MAGIC:
    case F2FS_SUPER_MAGIC:
    case OVERLAYFS_SUPER_MAGIC:
    case 0x2fc12fc1:  // ZFS
    case 0xca451a4e:  // bcachefs
      return Filesystem::reliable;
    case PROC_SUPER_MAGIC:
    case SYSFS_MAGIC:
    case CGROUP_SUPER_MAGIC:
    case CGROUP2_SUPER_MAGIC:
    case DEBUGFS_MAGIC:
    case TRACEFS_MAGIC:
      return Filesystem::kernel;
    default:
      return Filesystem::unreliable;
  }
}

uint64_t version_stamp(const struct stat& info, int64_t started, std::string_view name) {
  const int64_t changed = host::nanoseconds(info.st_ctim);
  const int64_t tick = info.st_ctim.tv_nsec == 0 ? 2'000'000'000 : 50'000'000;
  if (changed + tick > started) return 0;
  return static_cast<uint64_t>(changed) ^
         stable_hash(name, (info.st_ino * 0x9e3779b97f4a7c15) + info.st_dev);
}

int64_t time_of_search() {
  timespec now{};
  ::clock_gettime(CLOCK_REALTIME, &now);
  return host::nanoseconds(now);
}

}  // namespace jail::secret_files
