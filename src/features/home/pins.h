// Puts the user's restrictions back into the private home's settings, where a run may have changed
// them. It runs in the supervisor, before the command starts. The private copy is untrusted.
#pragma once

#include "features/home/settings.h"
#include "host/document.h"

namespace jail::home {

/// Sets the pinned keys in `inside` to their values in `wanted`. Returns the keys that changed.
sys::Strings restore_keys(const Pin& pin, const host::Json& wanted, host::Json& inside);

/// True if a pinned file's private copy, whose text is `inside`, equals `wanted` or has only had
/// text appended that `pin` allows.
bool may_stay(const Pin& pin, const std::string& path, const std::string& wanted,
              const std::string& inside);

}  // namespace jail::home
