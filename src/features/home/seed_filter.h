// Selects the keys of the user's settings that a `home.json` entry takes into the private home. The
// process that makes the plan runs it, on the user's own files, which may hold secrets.
#pragma once

#include "features/agent_settings/filter.h"
#include "host/document.h"
#include "policy/policy.h"

namespace jail::home {

/// The part of the user's settings, `host`, that the seed's `keep` and `drop` let into the jail. In
/// `drop`, "!KEY" is an exception.
host::Json select_settings(const host::Json& host, const policy::JsonSeed& seed,
                           const std::string& project,
                           const agent_settings::SettingsFilter& filter);

}  // namespace jail::home
