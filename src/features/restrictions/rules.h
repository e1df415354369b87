// Turns an agent's settings into a list of restrictions, by the rules of its profile. The process
// that makes the plan runs it. The settings may be a project's, which are untrusted.
#pragma once

#include "features/restrictions/sources.h"

namespace jail::restrictions {

struct Restriction {
  Effect effect;
  std::string subject;  ///< A path, a domain or a variable, as it is written.
  bool is_gitignore = false;
  const Layer* layer = nullptr;
  size_t mode = 0;  ///< Numbers the modes, if the sources choose several.

  /// Whether this may be an exception to `denial`. A project makes none to the user's, and neither
  /// makes one to an administrator's.
  bool may_lift(const Restriction& denial) const;
};

/// Every restriction that holds in the mode that the sources choose, and in those that they would
/// choose without the project's or the managed ones. It points into `agent`. Throws for a setting
/// that jail has no counterpart for.
std::vector<Restriction> find_restrictions(const AgentLayers& agent);

/// True if a source sets the sandbox's mode to anything but false.
bool is_asked_for(const AgentLayers& agent);

}  // namespace jail::restrictions
