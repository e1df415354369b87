// The profile keys that say what is copied into the private home. The supervisor runs this while it
// loads profiles, which may come from an untrusted project.
#pragma once

#include "policy/key_table.h"

namespace jail::home {

std::span<const policy::Key> keys();

}  // namespace jail::home
