// Reduces a package manager's configuration to the keys that a profile lists, allows its registries
// and puts placeholders for its logins. It runs in the process that makes the plan, on the user's
// own files and variables.
#pragma once

#include "features/toolchains/registry_logins.h"
#include "features/toolchains/settings.h"

namespace jail::toolchains {

/// Filters `config`, and `variables`, which is a table of those that the rule names. Their values
/// have origins. Only listed keys stay, so that an unknown kind of secret stays out.
void filter_config(const ToolConfig& rule, const plan::PartialPlan& plan, LoginKeeper& keeper,
                   policy::Value& config, policy::Value& variables, plan::Contribution& out);

/// Whether a key at the top of the configuration holds a secret.
bool is_secret_key(const ToolConfig& rule, const std::string& key);
/// Whether the rule has a use for the variable.
bool names_variable(const ToolConfig& rule, const std::string& name);

}  // namespace jail::toolchains
