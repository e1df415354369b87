// Decides which messages of the Agent Client Protocol pass between an editor and the command. It
// runs in the confined relay process. The command's lines are hostile.
#pragma once

#include "features/editors/rpc.h"

namespace jail::editors {

/// Passes responses, and the calls that only show something or ask the user.
Routed acp_from_agent(const std::string& line);
/// Removes the offers to act on the user's machine, and what would carry its secrets in unasked.
Routed acp_from_editor(const std::string& line);

}  // namespace jail::editors
