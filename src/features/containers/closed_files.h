// Finds the files that are closed to the command without a mask, but would be open to the engine.
// Landlock keeps the command from the host's sockets, and the engine cannot have Landlock. And the
// engine is root over the user's own and subordinate ids, so their modes do not stop it. The
// supervisor and the helper run this, with the user's rights. A command may have written the
// folders, so no symlink is followed.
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
