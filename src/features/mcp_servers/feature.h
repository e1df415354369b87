// Runs the user's MCP servers, those with secrets each in a jail of its own.
#pragma once

#include "feature_table.h"

namespace jail::mcp_servers {

extern const Feature kFeature;

}  // namespace jail::mcp_servers
