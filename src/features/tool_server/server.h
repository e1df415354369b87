// Answers an MCP client's requests, several at a time. It is the process of `jail mcp`, outside any
// jail. The client is the party that is confined, so nothing that it sends is trusted.
#pragma once

#include "features/tool_server/jails.h"

namespace jail::tool_server {

/// Serves stdin and stdout until the client goes or a signal comes. Returns when the jails have
/// ended.
void serve(Terms terms);

}  // namespace jail::tool_server
