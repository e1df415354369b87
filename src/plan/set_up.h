// The parts of the user's own set-up, such as hooks and MCP servers, and whether each is available
// in the jail. Features list them in the plan. `jail explain` shows them all, and the supervisor
// names what is left out before the command starts. The names come from settings files, so escape
// them.
#pragma once

#include <string>

#include "policy/origin.h"

namespace jail::plan {

struct SetUpItem {
  std::string kind;  ///< One or two words: "hook", "MCP server".
  std::string name;
  /// Why it is left out. It is empty if the item arrives.
  std::string reason;
  /// The one command that brings it in, such as "jail --read ~/tools claude"; empty if none does.
  std::string remedy;

  bool is_left_out() const { return !reason.empty(); }
  /// "NAME: REASON (to bring it in: REMEDY)", or as much of that as there is.
  std::string describe() const {
    if (!is_left_out()) return name;
    return name + ": " + reason + (remedy.empty() ? "" : " (to bring it in: " + remedy + ")");
  }
};

using SetUp = policy::List<SetUpItem>;

}  // namespace jail::plan
