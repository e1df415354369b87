// Locks a private home while runs use it, so that it is not removed under them. The supervisor and
// `jail clean` call this. The lock is on a folder that no jailed command can reach.
#pragma once

#include <string>

#include "host/user.h"
#include "sys/fd.h"

namespace jail::supervisor {

/// Takes a shared flock on the folder above a private home, which lasts while the result is open,
/// and updates that folder's modification time. Empty if `home_store` is empty.
sys::Fd lease_home(const host::User& user, const std::string& home_store);

/// Keeps runs out of the home in `folder` while the result is open. Empty if one is using it.
sys::Fd claim_idle_home(const std::string& folder);

}  // namespace jail::supervisor
