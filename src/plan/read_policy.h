// Finds the profiles that apply to a request and merges them. It runs outside the jail: in the
// supervisor, and in subcommands such as `jail explain` and `jail trust`. A project's .jail.toml is
// untrusted input until the user has accepted it.
#pragma once

#include <optional>

#include "host/project.h"
#include "host/user.h"
#include "plan/request.h"
#include "policy/catalog.h"
#include "policy/policy.h"

namespace jail::plan {

/// Throws sys::Error for a wrong option or profile, and for one that is beyond the org's ceiling.
policy::Policy read_policy(const Request& request, const host::User& user,
                           const std::optional<host::Project>& project);

policy::Catalog catalog_of(const host::User& user);

/// The project's .jail.toml, if it has one. A symlink is refused: it could point at any file.
std::optional<policy::Profile> project_profile(const host::Project& project);
/// Throws if the org policy would refuse the project's `profile` once it is trusted.
void check_against_ceiling(const policy::Profile& profile, const host::User& user,
                           const host::Project& project);
/// Throws if `file` is not a valid org policy.
void check_org_policy(const std::string& file, const host::User& user);

}  // namespace jail::plan
