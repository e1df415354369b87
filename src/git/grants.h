// Works out what a jail needs of a repository whose git directory is outside the project, as with a
// linked work tree. It runs while the plan is made. A command may have written git's pointer files,
// so only those that host/project.h has verified count.
#pragma once

#include <vector>

#include "host/grant.h"
#include "host/project.h"
#include "policy/policy.h"

namespace jail::git {

/// The grants for the parts of the repository that git needs, even if they lie outside the project.
std::vector<host::Grant> repository_grants(const host::Project& project, policy::ProjectMode mode);

}  // namespace jail::git
