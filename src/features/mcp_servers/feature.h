// The feature that runs the user's MCP servers, and gives each that has secrets a jail of its own.
// The supervisor reads this row, which takes no input itself.
#pragma once

#include "feature_table.h"

namespace jail::mcp_servers {

extern const Feature kFeature;

}  // namespace jail::mcp_servers
