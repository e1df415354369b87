// The profile keys of the system layer. The supervisor runs this while it loads profiles, which may
// come from an untrusted project.
#pragma once

#include "policy/key_table.h"

namespace jail::system_layer {

/// The [system] table.
struct SystemSettings {
  policy::Sourced<bool> apt;
  policy::List<std::string> packages;
  policy::Sourced<std::string> root;  ///< As it was written, or "".

  bool installs() const { return apt.value || !packages.empty(); }
  bool has_layer() const { return installs() || !root.value.empty(); }
  /// The setting that calls for a layer. Requires has_layer().
  const policy::Origin& origin() const {
    return apt.value ? apt.origin : packages.empty() ? root.origin : packages.front().origin;
  }
};

std::span<const policy::Key> keys();
std::span<const policy::Option> options();

}  // namespace jail::system_layer
