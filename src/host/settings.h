// Reads the values that the user has set for an agent, such as a base URL, from its files,
// variables and arguments. It runs in the process that makes the plan. A file that a command could
// have written is untrusted, and only values_in_file() reads one.
#pragma once

#include <map>
#include <memory>

#include "host/document.h"
#include "host/host_paths.h"
#include "policy/policy.h"

namespace jail::host {

struct SettingValue {
  std::string value;
  policy::Origin origin;
  std::string table;  ///< The dotted keys of the table that holds the value.
  std::string name;   ///< Its own key, or its variable.
};

/// The files that have been parsed so far, by their real paths.
using Documents = std::map<std::string, std::shared_ptr<const Json>>;

/// The last part of `written` may be a pattern, as for a folder of drop-in files.
sys::Strings files_named(const std::string& written, const HostPaths& paths);

/// The values at `key` in a JSON or TOML file on the user's machine, even if a command could have
/// written the file.
std::vector<SettingValue> values_in_file(const std::string& written, const std::string& key,
                                         const HostPaths& paths, Documents* parsed = nullptr);

/// The values that the user gave a setting outside the jail. A file that any run could write gives
/// none, or one run could tell the next where to send a key.
std::vector<SettingValue> read_setting(const policy::Setting& setting, const HostPaths& paths,
                                       const sys::Strings& argv, Documents* parsed = nullptr);

/// Allows the network host and port of a URL that the user configured, private addresses included.
void allow_url(policy::Network& network, const policy::Sourced<std::string>& url);

}  // namespace jail::host
