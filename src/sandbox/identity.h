// Sets the jail's user and group ids, and drops privileges. The supervisor writes the id maps and
// init does the rest; the proxy process drops its privileges here too. The input is trusted.
#pragma once

#include <sys/types.h>

#include <functional>

#include "plan/launch_spec.h"

namespace jail::sandbox {

/// A feature puts this into its findings to have the user's subordinate ids (subuid(5)) mapped too.
/// The command cannot take those ids, as it has no capabilities.
struct SubordinateIds {
  /// Writes init's uid_map and gid_map, each id to itself. Returns false if it has written neither.
  std::function<bool(pid_t init)> map;
};

/// Writes uid_map and gid_map for init's new user namespace. The supervisor calls this.
void map_ids(pid_t init, const plan::LaunchSpec& spec, const SubordinateIds& more);

/// Switches to the mapped uid and gid. Init calls this.
void assume_ids(const plan::LaunchSpec& spec);

/// Gives up every capability for good, and sets no_new_privs.
void drop_privileges();
void forbid_new_privileges();

}  // namespace jail::sandbox
