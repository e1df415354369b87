// The profile keys for containers. The supervisor runs this while it loads profiles, which may come
// from an untrusted project.
#pragma once

#include <span>

#include "policy/key_table.h"

namespace jail::containers {

/// The [containers] table.
struct Containers {
  policy::Sourced<bool> enabled;
  policy::List<std::string> write;  ///< Folders, from the project's root.
};

std::span<const policy::Key> keys();

}  // namespace jail::containers
