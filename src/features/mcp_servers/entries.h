// Finds the entries of MCP servers in an agent's settings. The process that makes the plan runs it.
// A file that a jailed command could have written is read too, and its entries are marked.
#pragma once

#include <nlohmann/json.hpp>

#include "features/mcp_servers/settings.h"
#include "host/document.h"
#include "plan/plan.h"
#include "sys/error.h"

namespace jail::mcp_servers {

/// A value in a settings file. It may hold secrets.
struct Entry {
  std::string file;  ///< The real path.
  host::Json::json_pointer pointer;
  host::Json value;
  std::optional<sys::Error> distrust;  ///< Set if a jailed command could have changed the file.
};

class EntryReader {
 public:
  /// `plan` has to outlive it.
  explicit EntryReader(const plan::PartialPlan& plan) : plan_(plan) {}

  /// The values at those settings. A file that cannot be read gives none, and no error: the feature
  /// that copies or shows the file reports that.
  std::vector<Entry> at(const std::vector<policy::Setting>& settings);
  /// The members of the tables at those settings.
  std::vector<Entry> members_at(const std::vector<policy::Setting>& settings);

 private:
  std::vector<sys::Resolved> files_of(const policy::Setting& setting) const;

  const plan::PartialPlan& plan_;
  std::map<std::string, std::shared_ptr<const host::Json>> documents_;
};

/// The strings of a string, a list or a table. A number or a boolean is spelled as in JSON.
sys::Strings words_in(const host::Json& value);
/// The same for a member of `table`, which may lack it.
sys::Strings words_at(const host::Json& table, const std::string& key);
/// A server's `command` and `args`. Empty for a server that is reached by a URL.
sys::Strings command_line(const host::Json& server);

}  // namespace jail::mcp_servers
