// Recognises the Unix sockets whose daemons are a way out of any jail. The supervisor checks each
// socket that the policy grants, which is trusted input.
#pragma once

#include <string>

#include "host/grant.h"

namespace jail::supervisor {

/// What to tell the user if this socket's daemon acts on the host for its clients, or "".
std::string socket_warning(const host::Grant& grant);

}  // namespace jail::supervisor
