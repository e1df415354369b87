#pragma once

#include <vector>

#include "policy/grant.h"
#include "policy/policy.h"
#include "workspace/project.h"

namespace jail::workspace::git {

/// The parts of the repository that lie outside the project and that git needs all the same.
std::vector<policy::Grant> repository_grants(const Project& project, policy::ProjectMode mode);

}  // namespace jail::workspace::git
