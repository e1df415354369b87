#pragma once

#include <vector>

#include "host/grant.h"
#include "host/project.h"
#include "policy/policy.h"

namespace jail::git {

/// The parts of the repository that lie outside the project and that git needs all the same.
std::vector<host::Grant> repository_grants(const host::Project& project, policy::ProjectMode mode);

}  // namespace jail::git
