#include "features/changes/guard/git_dir_lock.h"

#include <fcntl.h>
#include <sys/file.h>

#include <thread>

#include "host/state.h"
#include "sys/files.h"

namespace jail::changes::guard {

void GitDirLock::take(bool is_exclusive) {
  constexpr int kMaxMilliseconds = 10000;
  if (!file_)
    file_ = sys::open_at(host::open_state(user_, user_.state).get(), "guard.lock", O_RDWR | O_CREAT,
                         0600);
  for (int waited = 0; ::flock(file_.get(), (is_exclusive ? LOCK_EX : LOCK_SH) | LOCK_NB) != 0;
       ++waited) {
    if (errno != EWOULDBLOCK || waited == kMaxMilliseconds)
      sys::throw_errno("take the guard's lock");
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  is_held_ = true;
}

void GitDirLock::release() {
  if (std::exchange(is_held_, false)) ::flock(file_.get(), LOCK_UN);
}

}  // namespace jail::changes::guard
