// Decides which hosts an MCP server in a jail of its own may reach, and reports what it was
// refused. It runs in the session's supervisor. The server chooses the targets, so they are not
// trusted.
#pragma once

#include <set>

#include "features/mcp_servers/server.h"

namespace jail::mcp_servers {

/// The command that allows a host for the server, without the host.
std::string allow_command(const Server& server);

class ServerHosts {
 public:
  /// `on_grant` passes an entry of network.allow on to the server's running jails.
  ServerHosts(const supervisor::RunContext& context, const Server& server,
              std::function<void(const std::string&)> on_grant);

  /// What the profiles and the user have allowed so far.
  const sys::Strings& allowed() const { return allowed_; }
  /// `by` is "allow" or "ask". Throws if the session denies the host, or the org's ceiling does.
  void grant(const std::string& hosts, const char* by);
  /// Asks the user, if this run asks.
  sys::Task<bool> admit(policy::Endpoint target);

  void note(const std::vector<net::Refusal>& refusals);
  /// Prints the refusals, and adds them to `outcome`.
  void report(supervisor::Outcome& outcome) const;

 private:
  enum Choice : size_t { session, always, no, never };

  bool is_within_ceiling(const policy::Item& item) const;

  const supervisor::RunContext& context_;
  const Server& server_;
  std::function<void(const std::string&)> on_grant_;
  sys::Strings allowed_;
  std::set<std::string> declined_;
  bool silenced_ = false;
  net::Refusals refusals_;
};

}  // namespace jail::mcp_servers
