#include "features/credentials/login_lock.h"

#include <fcntl.h>
#include <sys/file.h>

#include <array>
#include <ctime>

#include "sys/error.h"
#include "sys/files.h"

namespace jail::credentials {
namespace {

constexpr time_t kStaleLock = 15;
constexpr time_t kMaxRefreshTime = 70;

/// Takes a lock as Node's proper-lockfile does: a folder, which is stale once its modification time
/// is some seconds old. Setting that time in the future saves updating it while the refresh runs.
bool take_folder_lock(const std::string& path) {
  const time_t now = std::time(nullptr);
  const auto held = sys::stat_at(AT_FDCWD, path);
  if (held && held->st_mtime < now - kStaleLock) ::rmdir(path.c_str());
  if (::mkdir(path.c_str(), 0700) != 0) return errno != EEXIST;
  const std::array<timespec, 2> times = {{{now, 0}, {now + kMaxRefreshTime, 0}}};
  ::utimensat(AT_FDCWD, path.c_str(), times.data(), AT_SYMLINK_NOFOLLOW);
  return true;
}

struct HeldLocks {
  ~HeldLocks() {
    if (!made.empty()) ::rmdir(made.c_str());
  }

  sys::Fd folder;
  std::string made;
};

}  // namespace

std::shared_ptr<void> try_lock_login(const std::string& folder, const std::string& programs_lock) {
  auto held = std::make_shared<HeldLocks>();
  held->folder = sys::open_at(AT_FDCWD, folder, O_RDONLY | O_DIRECTORY);
  if (::flock(held->folder.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) sys::throw_errno("lock", folder);
    return nullptr;
  }
  if (!programs_lock.empty() && !take_folder_lock(programs_lock)) return nullptr;
  held->made = programs_lock;
  return held;
}

}  // namespace jail::credentials
