#pragma once

#include "host/host_paths.h"
#include "policy/policy.h"

namespace jail::host {

struct SettingValue {
  std::string value;
  policy::Origin origin;
  std::string table;  ///< The keys that lead to it, without its own.
};

/// The values at `key` in a JSON or TOML file of the host's, whoever may have written it.
std::vector<SettingValue> values_in_file(const std::string& written, const std::string& key,
                                         const HostPaths& paths);

/// The values that the user gave a setting on the host. A file that the jail can write has none, or
/// one run could tell the next where to send a key.
std::vector<SettingValue> read_setting(const policy::Setting& setting, const HostPaths& paths,
                                       const sys::Strings& argv);

/// Allows the host and port of a URL that the user configured, private addresses included.
void allow_url(policy::Network& network, const policy::Sourced<std::string>& url);

}  // namespace jail::host
