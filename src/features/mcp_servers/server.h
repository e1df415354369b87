// An MCP server that gets a jail of its own, and the terms of that jail. The session's supervisor
// runs this. The server's entry comes from a file that no jailed command could write, but such a
// command may have written the files that the entry names.
#pragma once

#include "features/services/service_jail.h"
#include "host/exec.h"
#include "host/taint.h"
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

/// The plan's findings hold one such list.
using Servers = std::vector<Server>;

/// Decides whether servers can have jails of their own. Both methods throw if one cannot: its
/// program is missing, or a jailed command could choose what it runs.
class ServerCheck {
 public:
  /// `plan` has to outlive it.
  explicit ServerCheck(const plan::PartialPlan& plan);

  /// The server with its program's full path, and with a PATH on which no run can write.
  Server resolve(Server server);
  /// Returns the files that the server's arguments name, but that its jail does not get. It also
  /// throws if the ceiling forbids one of its variables.
  plan::SetUp preview(const Server& entry);

 private:
  const host::HostProgram& program_of(const Server& server);

  const plan::PartialPlan& plan_;
  host::TaintSearch taint_;
  /// By name and PATH. Most servers have the same launcher.
  std::map<std::pair<std::string, std::string>, std::optional<host::HostProgram>> programs_;
};

/// The item that lets a jail reach `hosts`, which may be localhost:PORT.
policy::Item item_to_allow(const Server& server, const std::string& hosts);

/// The request for the supervisor of the server's jail. The server may reach `hosts`, and the
/// loopback ports that its entry names. Throws as ServerCheck does, since a path may have been
/// granted since the start.
services::ServiceRun run_of(const plan::Plan& plan, const Server& entry, const sys::Strings& hosts);

}  // namespace jail::mcp_servers
