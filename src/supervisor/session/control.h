// Serves a session's control socket, in the supervisor: JSON-RPC 2.0, one message to a line, as
// docs/formats.md describes. Only the user, from outside every jail, is served.
#pragma once

#include "sys/fd.h"
#include "sys/task.h"

namespace jail::supervisor {

class Session;

constexpr int kControlVersion = 1;

/// True if the peer is this user, and is in no jail.
bool is_owner(int listener, int client);

/// Answers one connection's requests, in order.
sys::Task<> serve_control(Session& session, sys::Fd client);

}  // namespace jail::supervisor
