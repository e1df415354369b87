// Grants a host or a path to a running session, remembers it for the project, or forgets it. The
// caller's process runs it, outside any jail, and the request is trusted. The session's supervisor
// checks a live grant again, in grants.h.
#pragma once

#include <optional>
#include <string>

#include "sys/error.h"

namespace jail::approvals {

struct AllowRequest {
  enum class Kind { host, read, write, key, shown_key };
  enum class Action {
    grant,   ///< For the running session only.
    save,    ///< For the project's later runs, and for the running session if there is one.
    revoke,  ///< Forgets what was saved. A running session keeps it.
  };

  Kind kind = Kind::host;
  /// A host pattern, a key's fingerprint, an entry for masks.show, or a path, which may be relative
  /// or start with "~".
  std::string subject;
  std::string server;  ///< For a host: the MCP server that gets it in place of the command, or "".
  Action action = Action::grant;
  std::optional<std::string> session;  ///< Empty for the project's latest.
  std::string project;                 ///< Empty for the one around here.
};

struct AllowResult {
  std::string subject;  ///< As it was granted or stored.
  std::string session;  ///< The id of the session that now has it, or "".
  /// For `save`: it is saved, but the running session refused it.
  std::optional<sys::Error> refusal;
};

/// Throws sys::Error if it is refused, and then nothing has changed.
AllowResult allow_access(const AllowRequest& request);

}  // namespace jail::approvals
