#pragma once

#include <string>

#include "host/user.h"
#include "sys/fd.h"

namespace jail::supervisor {

/// Marks a private home as in use for as long as the result is open, and as used now. Both marks
/// are on the folder above it, which the command cannot reach. Empty if `home_store` is.
sys::Fd lease_home(const host::User& user, const std::string& home_store);

/// Keeps runs out of the home in `folder` while the result is open. Empty if one is using it.
sys::Fd claim_idle_home(const std::string& folder);

}  // namespace jail::supervisor
