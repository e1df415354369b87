// Locks a login while its tokens are refreshed. The supervisor runs it, on trusted paths from the
// profile.
#pragma once

#include <memory>
#include <string>

namespace jail::credentials {

/// Locks `folder` against other jails and, given the path of its lock, against the program whose
/// login is there. Null if another has either. Throws sys::Error.
std::shared_ptr<void> try_lock_login(const std::string& folder, const std::string& programs_lock);

}  // namespace jail::credentials
