// Lists the user's sessions in every project, and asks each live one how it is. The caller's
// process runs it. Names and commands are the user's; refusals come from a jailed command.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "features/sessions/operations/servers.h"
#include "supervisor/session/client.h"

namespace jail::sessions {

struct ListedSession {
  supervisor::Record record;
  /// "starting", "running", "paused", "stopping", "suspended", "unresponsive", "ended" or "dead".
  std::string state;
  std::string socket;  ///< The path of its control socket, if it is live.
  /// Its answer to `status`, as docs/formats.md describes it. This stays JSON because the
  /// supervisor may be of another version, with more or fewer members.
  std::optional<supervisor::Json> status;
};

/// Oldest first. Those that have ended are left out, unless `all`.
std::vector<ListedSession> list_sessions(const host::User& user, bool all);

/// The servers in a session's answer to `status`.
std::vector<Server> servers_in(const supervisor::Json& status);

/// The running sessions of one project. Oldest first.
std::vector<ListedSession> live_sessions_of(const host::User& user, const std::string& project);

}  // namespace jail::sessions
