#include "features/mcp_servers/feature.h"

namespace jail::mcp_servers {

const Feature kFeature{};

}  // namespace jail::mcp_servers
