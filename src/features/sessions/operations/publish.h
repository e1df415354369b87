// Opens a port of a running session on the loopback of the user's machine, or closes it. The
// caller's process runs it, and the request is trusted. The session's supervisor checks it again.
#pragma once

#include <string>

#include "host/user.h"
#include "policy/network.h"

namespace jail::sessions {

struct PublishRequest {
  std::string session;  ///< A name, an id or the start of an id.
  policy::PublishedPort port;
  bool remove = false;  ///< Close `port.host_port` instead.
};

/// Throws sys::Error if the session refuses.
void publish_session_port(const host::User& user, const PublishRequest& request);

}  // namespace jail::sessions
