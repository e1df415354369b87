// Asks a running session for a leader that starts one more command in its jail. The caller's
// process runs it, outside any jail. The supervisor is trusted; what the leader reports is not.
#pragma once

#include "host/account.h"
#include "supervisor/session/client.h"

namespace jail::sessions {

struct Entrance {
  sys::Fd leader;  ///< The socket of a sandbox::ControlChannel. See sandbox/enter.h.
  host::Ids ids;   ///< The command's, on the host.
  bool allows_clipboard = false;
};

/// The session checks `argv` against its command rules, and logs it. Throws as Client::call().
Entrance enter_session(supervisor::Client client, const sys::Strings& argv,
                       std::optional<std::chrono::milliseconds> timeout);

}  // namespace jail::sessions
