#pragma once

#include <sys/types.h>

#include "plan/launch_spec.h"

namespace jail::sandbox {

/// Writes the id maps of the new user namespace, from outside it.
void map_ids(pid_t init, const plan::LaunchSpec& spec);

/// Takes on the mapped ids, from inside.
void assume_ids(const plan::LaunchSpec& spec);

/// Gives up every capability for good, and sets no_new_privs.
void drop_privileges();
void forbid_new_privileges();

}  // namespace jail::sandbox
