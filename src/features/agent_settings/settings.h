// The profile keys that say where an agent's own settings hold URLs, variables and secrets. The
// supervisor runs this while it loads profiles, which may come from an untrusted project.
#pragma once

#include "policy/key_table.h"

namespace jail::agent_settings {

struct AgentSettings {
  policy::List<policy::Setting> base_urls;   ///< Settings whose values are URLs to allow.
  policy::List<policy::Setting> pass_named;  ///< Settings whose values are variables to pass.

  // The keys under `settings`.
  policy::List<std::string> expose;
  policy::Paths files;
  policy::List<std::string> documents;
  policy::Paths downloaded;
  policy::List<std::string> variable_keys;
  policy::List<std::string> command_keys;
  policy::List<std::string> secret_names;
  policy::List<std::string> plain_names;
};

std::span<const policy::Key> keys();
std::span<const policy::Option> options();

}  // namespace jail::agent_settings
