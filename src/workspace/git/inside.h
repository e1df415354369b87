#pragma once

#include <optional>

#include "policy/facts.h"
#include "workspace/places.h"

namespace jail::workspace::git {

/// Gives git inside the user's identity, aliases, preferences and ignore file, but no credentials.
/// It is made to ignore the hidden files, which it could not add.
void configure_inside(policy::Policy& policy, policy::Facts& facts, const Places& places,
                      const std::optional<Project>& project);

}  // namespace jail::workspace::git
