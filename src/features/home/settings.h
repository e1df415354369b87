// The keys that say what is copied into the private home.
#pragma once

#include "policy/key_table.h"

namespace jail::home {

std::span<const policy::Key> keys();

}  // namespace jail::home
