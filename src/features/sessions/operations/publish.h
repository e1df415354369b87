// Opens a port of a running session on the loopback of the user's machine, or closes it. The
// caller's process runs it, and the request is trusted. The session's supervisor checks it again.
#pragma once

#include <optional>
#include <string>

#include "host/user.h"
#include "policy/network.h"

namespace jail::sessions {

struct PublishRequest {
  /// A name, an id or the start of an id. Without one, it is the project's latest session that has
  /// a server on that port, or has published it; or else its latest.
  std::optional<std::string> session;
  std::string project;  ///< Empty for the one around here.
  policy::PublishedPort port{};
  bool remove = false;  ///< Close `port.host_port` instead.
};

/// Throws sys::Error if the session refuses.
void publish_session_port(const host::User& user, const PublishRequest& request);

}  // namespace jail::sessions
