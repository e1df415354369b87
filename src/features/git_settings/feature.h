#pragma once

#include <optional>

#include "host/host_paths.h"
#include "plan/facts.h"

namespace jail::git_settings {

/// Gives git inside the user's identity, aliases, preferences and ignore file, but no credentials.
/// It is made to ignore the hidden files, which it could not add.
void configure_inside(policy::Policy& policy, plan::Facts& facts, const host::HostPaths& paths,
                      const std::optional<host::Project>& project);

}  // namespace jail::git_settings
