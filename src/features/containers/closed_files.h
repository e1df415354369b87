// Finds the files that the command cannot use although they have no mask, but that the engine
// could. These are sockets, which only Landlock keeps from the command, and files that the user
// cannot read, since the engine is root over the user's own and subordinate ids. The supervisor and
// the helper run this, with the user's rights. A command may have written the folders, so no
// symlink is followed.
#pragma once

#include "features/containers/protocol.h"
#include "plan/launch_spec.h"

namespace jail::containers {

/// The places at which `mounts` show a socket that the kernel lists as bound on the host, unless it
/// is granted.
sys::Strings visible_sockets(const std::vector<plan::Mount>& mounts);

/// False for a folder within `files.searched` that is passed over.
bool is_searched(const EngineFiles& files, const std::string& folder);

/// The sockets in `files.searched`, and what the user cannot read there.
sys::Strings search_closed_files(const EngineFiles& files);

}  // namespace jail::containers
