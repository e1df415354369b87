#include "features/containers/store.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "features/containers/subordinate_ids.h"
#include "host/state.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/path.h"
#include "sys/process.h"

namespace jail::containers {

sys::Fd claim_idle_store(const std::string& path) {
  sys::Fd folder = sys::open_at(AT_FDCWD, path, O_RDONLY | O_DIRECTORY);
  if (::flock(folder.get(), LOCK_EX | LOCK_NB) == 0) return folder;
  if (errno != EWOULDBLOCK) sys::throw_errno("lock", path);
  return {};
}

Store claim_store(const host::User& user, const std::string& identity, bool is_temporary) {
  const std::string stores = sys::join_path(host::project_state(user, identity), kStoresFolder);
  for (int number = 0;; ++number) {
    const std::string path = sys::join_path(
        stores, is_temporary ? "temporary-" + sys::random_hex(6) : std::to_string(number));
    // The engine gets only this folder, so it can take neither the lock nor the mode of the store.
    host::open_state(user, path + "/files");
    if (sys::Fd lock = claim_idle_store(path)) {
      ::futimens(lock.get(), nullptr);  // For `jail clean`.
      return {path, std::move(lock)};
    }
  }
}

void remove_store(const host::User& user, const std::string& path) {
  const sys::Fd parent = sys::open_directory(sys::parent_of(path));
  auto [ours, theirs] = sys::make_socket_pair(SOCK_STREAM);
  char byte = 0;
  const pid_t child = sys::check(::fork(), "start a process");
  if (child == 0) {
    ours.reset();
    ::prctl(PR_SET_DUMPABLE, 1);  // Otherwise root owns its id maps.
    if (::unshare(CLONE_NEWUSER) != 0 || ::write(theirs.get(), &byte, 1) != 1 ||
        ::read(theirs.get(), &byte, 1) != 1)
      ::_exit(1);
    try {
      sys::remove_tree(parent.get(), sys::name_of(path));
    } catch (const std::exception&) {
      ::_exit(1);
    }
    ::_exit(0);
  }
  theirs.reset();
  if (::read(ours.get(), &byte, 1) == 1 && map_subordinate_ids({user, std::nullopt, {}}, child))
    sys::write_all(ours.get(), "x", "a socket");
  ours.reset();
  // Without subordinate ids every file is the user's own, or else this names the one that is not.
  if (sys::wait_for(child) != 0) sys::remove_tree(parent.get(), sys::name_of(path));
}

}  // namespace jail::containers
