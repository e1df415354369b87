// The folders in which the engine keeps images, containers and volumes between runs. They lie in a
// repository's state folder. The supervisor and `jail clean` use this. The engine has written all
// that is in a store, so jail reads none of it.
#pragma once

#include <string>

#include "host/user.h"
#include "sys/fd.h"

namespace jail::containers {

/// Holds the stores, in a repository's state folder. The number is the version of their layout.
constexpr const char* kStoresFolder = "containers-1";
constexpr const char* kRemoveSubcommand = "__remove-containers";

struct Store {
  std::string path;
  sys::Fd lock;
};

/// Two engines cannot share a store, so this takes the first that no other run has. `identity` is
/// the project's. With `is_temporary` it makes a new store, which the caller removes.
Store claim_store(const host::User& user, const std::string& identity, bool is_temporary);

/// Empty if a run has the store at `path`.
sys::Fd claim_idle_store(const std::string& path);

/// Also removes what belongs to subordinate ids. For a process that has one thread and no secret.
void remove_store(const host::User& user, const std::string& path);

}  // namespace jail::containers
