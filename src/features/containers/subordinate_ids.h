// Maps the user's subordinate ids (subuid(5)) into a user namespace, through newuidmap and
// newgidmap. An image needs them to have more users than root. The supervisor and subcommands run
// this outside the jail, on root's files in /etc.
#pragma once

#include <sys/types.h>

#include "host/host_paths.h"

namespace jail::containers {

/// Throws, with the fix, unless the user has both ranges and the machine has both programs.
void require_subordinate_ids(const host::HostPaths& paths);

/// Writes both id maps of `pid`: the user's own ids and the ranges, each id to itself. Returns
/// false, with nothing written, if no range can be had.
bool map_subordinate_ids(const host::HostPaths& paths, pid_t pid);

}  // namespace jail::containers
