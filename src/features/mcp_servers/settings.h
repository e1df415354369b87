// The profile keys under [mcp]: where an agent keeps its MCP servers, and what the user grants to
// one. The supervisor runs this while it loads profiles, which may come from an untrusted project.
#pragma once

#include <map>

#include "features/agent_settings/interpolation.h"
#include "policy/key_table.h"

namespace jail::mcp_servers {

constexpr const char* kAllowKey = "mcp.allow";

/// One [[mcp.settings]]: how an agent's settings describe its servers.
struct Format {
  std::vector<policy::Setting> servers;
  std::vector<policy::Setting> plugins;
  std::vector<policy::Setting> off;
  std::vector<policy::Setting> only;
  std::vector<policy::Setting> variables;
  std::vector<agent_settings::Syntax> references;
  std::string env = "env";
  sys::Strings pass;
  sys::Strings urls = {"url"};
};

struct McpSettings {
  std::vector<Format> formats;
  /// These three are by the server's name.
  std::map<std::string, sys::Strings> allow;
  std::map<std::string, std::string> project;
  std::map<std::string, std::string> profile;
  std::map<std::string, std::string> launchers;  ///< A profile for each program's name.
};

/// The entry of `map` for `name`, or an empty value.
template <class T>
T entry_for(const std::map<std::string, T>& map, const std::string& name) {
  const auto found = map.find(name);
  return found == map.end() ? T() : found->second;
}

/// `name` with an underscore for each character that cannot be in the name of a log.
std::string plain_name(std::string name);

std::span<const policy::Key> keys();
std::span<const policy::Option> options();

}  // namespace jail::mcp_servers
