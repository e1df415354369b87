// `jail mcp`: a Model Context Protocol server on stdio, whose tools run commands in a jail. It runs
// outside any jail. Its command line is the user's and is trusted; its client is not.
#pragma once

#include "feature_table.h"

namespace jail::tool_server {

extern const Feature kFeature;

}  // namespace jail::tool_server
