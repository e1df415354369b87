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

  /// Called for each trusted profile file other than the project's own. It throws to refuse one.
  std::function<void(const Profile&)> vet;

  Org org;
  std::optional<Catalog> org_catalog;  ///< Finds the org's profiles. It skips the user's folder.
  Locate locate;

  /// The profiles and the org policy of the machine that has started this run with --on.
  struct Visit {
    Catalog catalog;
    Org org;  ///< It applies in addition to this machine's.
    Catalog org_catalog;
    std::function<void(Policy&)> adapt;  ///< Called last.
  };
  std::optional<Visit> visit;
};

/// A section of the Policy that keeps the layers it was merged from. merge() fills it only if a key
/// has set `is_wanted`.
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
