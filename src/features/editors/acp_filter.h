// Decides which messages of the Agent Client Protocol pass between an editor and the command. It
// runs in the confined relay process. The command's lines are hostile.
#pragma once

#include <functional>

#include "features/editors/rpc.h"

namespace jail::editors {

/// The questions that the relay has to put to the supervisor.
struct AcpJudge {
  std::function<bool(const std::string& path)> may_attach;
  std::function<bool(const sys::Strings& words)> has_secret;
};

/// Passes responses, and the calls that only show something or ask the user.
Routed acp_from_agent(const std::string& line);
/// Removes the editor's offers to act on your machine, and anything that would carry your secrets
/// into the jail without your asking.
Routed acp_from_editor(const AcpJudge& judge, const std::string& line);

}  // namespace jail::editors
