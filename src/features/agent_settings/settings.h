// The profile keys that say where an agent's own settings name URLs and environment variables. The
// supervisor runs this while it loads profiles, which may come from an untrusted project.
#pragma once

#include "policy/key_table.h"

namespace jail::agent_settings {

struct AgentSettings {
  policy::List<policy::Setting> base_urls;   ///< Settings whose values are URLs to allow.
  policy::List<policy::Setting> pass_named;  ///< Settings whose values are variables to pass.
};

std::span<const policy::Key> keys();

}  // namespace jail::agent_settings
