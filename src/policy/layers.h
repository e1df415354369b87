// Merges the built-in profiles, the org policy, the user's and the project's profiles, and the
// options into one Policy. The supervisor runs this. The project's profile is untrusted until `jail
// trust` has accepted it, and until then only its restrictions apply.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "policy/catalog.h"
#include "policy/org/bounds.h"
#include "policy/org/org.h"
#include "policy/policy.h"

namespace jail::policy {

/// Everything that a policy is merged from, apart from `base` and the command's own profile.
struct Layers {
  std::string command;  ///< The command's name, without its folder.
  std::optional<Profile> user;
  std::optional<Profile> project;
  bool project_trusted = false;
  std::optional<Profile> project_before;  ///< An earlier version, whose restrictions still apply.
  std::vector<Profile> added;
  std::vector<Item> options;

  /// Sees each profile file, other than the project's own, before it counts. It may throw.
  std::function<void(const Profile&)> vet;

  Org org;
  std::optional<Catalog> org_catalog;  ///< Finds the org's profiles. It skips the user's folder.
  Locate locate;

  /// Only for a run that another machine has started, whose profiles these are.
  struct Visit {
    Catalog catalog;
    Org org;  ///< That machine's, which holds beside this one's.
    Catalog org_catalog;
    std::function<void(Policy&)> adapt;  ///< Called last.
  };
  std::optional<Visit> visit;
};

/// Among a policy's sections, what it was merged from. It is filled only if a key has asked for it.
struct KeptLayers {
  bool is_wanted = false;
  std::shared_ptr<const Layers> layers;
};

Policy merge(const Layers& layers, const Catalog& catalog);

/// Checks one profile and all that it extends, and returns what it alone would give.
Policy check_profile(const Profile& profile, const Catalog& catalog);

/// What a project's .jail.toml would widen if it were trusted.
List<std::string> grants_of(const Profile& project, const Catalog& catalog);

}  // namespace jail::policy
