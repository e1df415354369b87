// Lets the supervisor create files in a private home as the user that the command runs as. It takes
// no untrusted input.
#pragma once

#include <sys/fsuid.h>
#include <unistd.h>

#include "host/account.h"

namespace jail::host {

/// Sets the filesystem uid and gid while it exists, so that the command owns the new files when
/// root runs it as the project's owner.
class AsCommandUser {
 public:
  explicit AsCommandUser(Ids ids) { become(ids); }
  ~AsCommandUser() { become({::geteuid(), ::getegid()}); }
  AsCommandUser(const AsCommandUser&) = delete;
  AsCommandUser& operator=(const AsCommandUser&) = delete;

 private:
  static void become(Ids ids) {
    ::setfsuid(ids.uid);
    ::setfsgid(ids.gid);
  }
};

}  // namespace jail::host
