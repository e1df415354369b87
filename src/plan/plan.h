#pragma once

#include <optional>
#include <string>
#include <vector>

#include "features/secret_files/search.h"
#include "host/hidden.h"
#include "host/host_paths.h"
#include "plan/launch_spec.h"
#include "policy/catalog.h"

namespace jail::explain {
class AccessTrace;
}

namespace jail::plan {

enum class Verbosity { quiet, normal, verbose };

/// What the user typed.
struct Request {
  sys::Strings profiles;
  std::string project;
  std::vector<policy::Item> options;
  sys::Strings argv;  ///< Empty for the user's shell.
  Verbosity verbosity = Verbosity::normal;
  std::string report;  ///< The file for --report, or "".
  std::string name;    ///< --name, or "".
  /// For jail's own git: only `base` and the options, no secrets hidden, nothing guarded.
  bool bare = false;
  /// For a service in a jail of its own: nothing that was granted to the project counts.
  bool for_service = false;
  explain::AccessTrace* trace =
      nullptr;  ///< For `jail learn`: where to note what the command tries.
};

/// A request, worked out in steps to a plan. `run` and `explain` share it, and it changes nothing.
struct Plan {
  /// Merges the policy. Each step throws sys::Error for a wrong option, profile or path.
  explicit Plan(Request typed);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  void gather_facts();
  void make_spec();

  host::User user;
  Request request;
  std::optional<host::Project> project;
  policy::Policy policy;
  host::HostPaths paths;
  host::HideRules hide;
  secret_files::Secrets secrets;
  Facts facts;
  LaunchSpec spec;
};

policy::Catalog catalog_of(const host::User& user);

/// The project's .jail.toml, if it has one. A link is refused: it could point at any file.
std::optional<policy::Profile> project_profile(const host::Project& project);
/// Throws if the org policy would refuse that file once it is trusted.
void check_against_ceiling(const policy::Profile& profile, const host::User& user,
                           const host::Project& project);
/// Throws if `file` would not do as the org policy.
void check_org_policy(const std::string& file, const host::User& user);

}  // namespace jail::plan
