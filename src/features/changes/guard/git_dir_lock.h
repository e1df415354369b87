// Whether a folder is a git directory decides what is guarded in it, and two runs could each make a
// part of one at the same moment. So the user's supervisors share this lock from a decision until
// the write has been made. It lies in the state folder, which no command can reach.
#pragma once

#include <string>

#include "host/user.h"
#include "sys/fd.h"

namespace jail::changes::guard {

class GitDirLock {
 public:
  explicit GitDirLock(const host::User& user) : user_(user) {}

  /// `is_exclusive` is for a write that may complete a git directory. Throws with EAGAIN if the
  /// lock is not to be had, as when its holder has been suspended.
  void take(bool is_exclusive);
  void release();

 private:
  const host::User& user_;
  sys::Fd file_;
  bool is_held_ = false;
};

}  // namespace jail::changes::guard
