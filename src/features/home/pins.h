// Puts the user's restrictions back into the private home's settings, where a run may have changed
// them. It runs in the supervisor, before the command starts. The private copy is untrusted.
#pragma once

#include "features/home/settings.h"
#include "host/document.h"

namespace jail::home {

/// Gives the keys of `pin` in `inside` what they have in `wanted`. Returns those that had to
/// change.
sys::Strings restore_keys(const Pin& pin, const host::Json& wanted, host::Json& inside);

/// True if the private copy of a file beneath `pin` may stay as `inside`.
bool may_stay(const Pin& pin, const std::string& path, const std::string& wanted,
              const std::string& inside);

}  // namespace jail::home
