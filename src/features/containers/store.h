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

/// Locks the store at `path`. Returns no descriptor if a run is using it.
sys::Fd claim_idle_store(const std::string& path);

/// Removes a store, including the files that subordinate ids own. It forks, so the caller must have
/// one thread and no secret.
void remove_store(const host::User& user, const std::string& path);

}  // namespace jail::containers
