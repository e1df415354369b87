// A user's ids and passwd entry, as plain data. The supervisor fills them in from the system's user
// database, which it trusts, and init gets the ids in the LaunchSpec.
#pragma once

#include <sys/types.h>

#include <string>

namespace jail::host {

struct Ids {
  uid_t uid = 0;
  gid_t gid = 0;
  bool operator==(const Ids&) const = default;
};

struct Account {
  Ids ids;
  std::string name;
  std::string group;
  std::string full_name;
  std::string shell;
};

}  // namespace jail::host
