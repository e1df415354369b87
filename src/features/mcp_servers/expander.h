// Expands the references in an MCP server's entry as its agent would on the user's machine, and
// tells which of them the agent could not expand in the jail. The process that makes the plan runs
// it. What it returns may hold secrets.
#pragma once

#include "features/agent_settings/secret_finder.h"
#include "features/mcp_servers/entries.h"
#include "features/mcp_servers/server.h"

namespace jail::mcp_servers {

class Expander {
 public:
  /// The arguments have to outlive it. `added` holds the variables that the agent sets for itself.
  Expander(const plan::PartialPlan& plan, const Format& format, const std::vector<Entry>& added);

  struct Expanded {
    host::Json outside;  ///< The entry with every reference replaced.
    host::Json inside;   ///< The same, but with the references that work in the jail as they were.
    sys::Environment used;      ///< The variables that it names, and that are set.
    sys::Environment withheld;  ///< Those of them that the command does not get.
    bool has_references = false;
  };
  /// Throws if it refers to a file that a jailed command could have written. An entry that is
  /// itself distrusted gets no file.
  Expanded expand(const Entry& entry) const;
  /// The server of an entry that has a command. Its `secrets` lack those that are written in the
  /// entry itself.
  Server server_of(const Entry& entry, const Expanded& expanded) const;
  sys::Strings secrets_in(const sys::Environment& variables) const;

 private:
  void add_secret_file(const std::string& path, Server& server) const;
  std::optional<std::string> variable(const std::string& name, Expanded& result) const;
  std::optional<std::string> file(const std::string& written, const Entry& entry) const;
  void expand(host::Json& node, const Entry& entry, bool for_inside, Expanded& result) const;

  const plan::PartialPlan& plan_;
  const Format& format_;
  agent_settings::SecretFinder finder_;
  sys::Environment outside_;
  sys::Environment inside_;
};

}  // namespace jail::mcp_servers
