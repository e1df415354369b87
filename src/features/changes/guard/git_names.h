// The names in a git directory that are guarded. The supervisor and subcommands outside the jail
// look up untrusted file names in this fixed table.
#pragma once

#include <optional>
#include <string_view>

#include "features/changes/guard/inventory.h"

namespace jail::changes::guard {

/// What git runs or obeys in a git directory, and how a change to each is judged.
constexpr std::pair<std::string_view, Role> kGitNames[] = {{"config", Role::config},
                                                           {"config.worktree", Role::config},
                                                           {"commondir", Role::commondir},
                                                           {"hooks", Role::plain}};

/// Empty for any other name.
constexpr std::optional<Role> role_in_git_dir(std::string_view name) {
  for (const auto& [known, role] : kGitNames) {
    if (known == name) return role;
  }
  return {};
}

}  // namespace jail::changes::guard
