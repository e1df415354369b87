// Filters the user's settings before they are copied into the private home: selects keys, and
// replaces secrets with their placeholders. It runs in the supervisor, on the user's own files,
// which may hold secrets.
#pragma once

#include "host/document.h"
#include "policy/policy.h"

namespace jail::home {

/// In each pair, `name` is a secret and `value` is the placeholder that replaces it. Never print
/// one.
using Replacements = std::vector<policy::Variable>;

std::string without_secrets(std::string text, const Replacements& replaced);

/// The part of the user's settings, `host`, that the seed's `keep` and `drop` let into the jail. In
/// `drop`, "!KEY" is an exception.
host::Json select_settings(const host::Json& host, const policy::JsonSeed& seed,
                           const std::string& project, const Replacements& replaced);

}  // namespace jail::home
