#include "supervisor/home_lease.h"

#include <fcntl.h>
#include <sys/file.h>

#include "host/state.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::supervisor {

sys::Fd lease_home(const host::User& user, const std::string& home_store) {
  if (home_store.empty()) return {};
  const std::string above = sys::parent_of(home_store);
  sys::Fd folder = sys::try_open(AT_FDCWD, above, O_RDONLY | O_DIRECTORY);
  if (!folder) folder = sys::open_at(host::open_state(user, above).get(), ".", O_RDONLY);
  sys::retry([&] { return ::flock(folder.get(), LOCK_SH); });
  ::futimens(folder.get(), nullptr);
  return folder;
}

sys::Fd claim_idle_home(const std::string& folder) {
  sys::Fd claim = sys::try_open(AT_FDCWD, folder, O_RDONLY | O_DIRECTORY);
  return claim && ::flock(claim.get(), LOCK_EX | LOCK_NB) == 0 ? std::move(claim) : sys::Fd();
}

}  // namespace jail::supervisor
