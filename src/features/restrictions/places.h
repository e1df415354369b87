// Finds the paths of this machine that a restriction is about. The process that makes the plan runs
// it. The restriction may be a project's, and a command may have made the links on the way.
#pragma once

#include "features/restrictions/rules.h"

namespace jail::restrictions {

struct Place {
  sys::Resolved top;  ///< The path, or for a pattern the last folder without a wildcard.
  std::string rest;   ///< The rest of the pattern, from its slash on. Empty for a plain path.
  const Restriction* restriction = nullptr;

  const policy::Origin& origin() const { return restriction->layer->origin; }
  /// As filesystem.hide takes it.
  std::string pattern(const host::User& user) const;
};

/// The places of all restrictions that have one of `effects`. A relative path counts both from the
/// working directory and from its settings' folder.
std::vector<Place> places_of(const AgentLayers& agent, const std::vector<Restriction>& restrictions,
                             std::initializer_list<Effect> effects, const host::User& user);

/// The real paths of those `exceptions` that may lift `denial`, and lie at or beneath it.
sys::Strings exceptions_to(const Place& denial, const std::vector<Place>& exceptions);

/// True if `path` is one of `tops`, or lies beneath one.
bool is_within_any(const std::string& path, const sys::Strings& tops);

}  // namespace jail::restrictions
