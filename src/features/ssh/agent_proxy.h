// This feature's extension in the proxy process. It speaks the agent's protocol with the command,
// which is not trusted, and passes on to the user's agent only what the Filter allows.
#pragma once

#include "proxy/extension.h"

namespace jail::ssh {

extern const proxy::ExtensionHook kAgentProxy;

}  // namespace jail::ssh
