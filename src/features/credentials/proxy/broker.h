// This feature's extension in the proxy process. It adds secrets to the command's requests and
// masks them in the responses. It starts with no secret, and asks the vault in the supervisor for
// one when a request goes to one of that secret's hosts.
#pragma once

#include "proxy/extension.h"

namespace jail::credentials {

extern const proxy::ExtensionHook kRequestBroker;

}  // namespace jail::credentials
