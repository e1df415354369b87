// Finds the files of each [[references.source]]: at the agent's own places, in the folders above
// the project, and in its variables and arguments. The process that makes the plan runs it. The
// arguments and variables are the user's own; the files that they lead to may be untrusted.
#pragma once

#include "features/references/follower.h"
#include "features/references/settings.h"

namespace jail::references {

void follow_source(Follower& follower, const Source& source, const policy::Origin& origin);

}  // namespace jail::references
