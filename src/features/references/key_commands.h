// Handles a setting that holds a command which prints a key. The broker runs that command on the
// user's machine, and the jail's copy of the setting prints the placeholder. The process that makes
// the plan runs this. The command is taken only from a file that no run can write.
#pragma once

#include <map>

#include "features/references/follower.h"
#include "features/references/settings.h"

namespace jail::references {

/// In the plan's findings: the command for a credential, by the credential's variable.
struct KeyCommands {
  std::map<std::string, policy::Sourced<sys::Strings>> by_variable;
};

/// `line` is for a shell. Of several commands for one credential, the last counts.
void follow_key_command(Follower& follower, const std::string& line, const Rule& rule,
                        const Cause& cause);

}  // namespace jail::references
