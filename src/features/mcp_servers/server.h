// An MCP server that gets a jail of its own, and the terms of that jail. The session's supervisor
// runs this. The server's entry comes from a file that no jailed command could write, but such a
// command may have written the files that the entry names.
#pragma once

#include "features/services/service_jail.h"
#include "policy/keys.h"

namespace jail::mcp_servers {

/// All but `name` may hold secrets, so never print the rest.
struct Server {
  std::string name;  ///< A plain_name() that no other server of the run has.
  sys::Strings command;
  sys::Environment env;
  std::string directory;      ///< Absolute, or "".
  sys::Strings secret_files;  ///< Those that its variables name.
  sys::Strings secrets;
};

/// In the plan's findings.
using Servers = std::vector<Server>;

/// Throws if the server cannot have a jail of its own: its program is missing, a jailed command
/// could choose what it runs, or the org's ceiling forbids one of its variables. Returns the files
/// that its command line names and that its jail does not get.
plan::SetUp check_server(const plan::PartialPlan& plan, const Server& server);

/// The item that lets a jail reach `hosts`, which may be localhost:PORT.
policy::Item item_to_allow(const Server& server, const std::string& hosts);

/// What its supervisor is to run. It may reach `hosts`, and the loopback ports that its entry
/// names. Throws as check_server() does, since a path may have been granted since the start.
services::ServiceRun run_of(const plan::Plan& plan, const Server& server,
                            const sys::Strings& hosts);

}  // namespace jail::mcp_servers
