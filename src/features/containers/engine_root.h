// Builds the engine's root: a read-only copy of the command's mounts with their masks, and a /run,
// /dev and /proc of its own. The helper runs it, with every capability in the jail's user
// namespace. The engine lives one user namespace deeper, where the kernel locks these mounts and
// their flags. The command is running, so no symlink is followed.
#pragma once

#include "features/containers/protocol.h"

namespace jail::containers {

/// Leaves the process in the new root. Returns all of EngineBuilt that is about files. `proc` is
/// the host's /proc.
EngineBuilt enter_engine_root(const EngineFiles& files, int mount_namespace, int proc);

/// Gives the user each file in `folder` that a container has left to a subordinate id.
void reclaim_files(const std::string& folder);

}  // namespace jail::containers
