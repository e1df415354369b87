#pragma once

#include "host/document.h"
#include "policy/policy.h"

/// What of the host's settings may go into the private home.
namespace jail::home {

/// Each name is a secret, which becomes its value. Never to be printed.
using Replacements = std::vector<policy::Variable>;

std::string without_secrets(std::string text, const Replacements& replaced);

/// The part of `host` that a profile lets in. In `drop`, "!KEY" is an exception.
host::Json select_settings(const host::Json& host, const policy::JsonSeed& seed,
                           const std::string& project, const Replacements& replaced);

}  // namespace jail::home
