// Finds the files that a command line needs: its program, interpreters and packages, the scripts
// and files among its arguments, and the code that those scripts load. It runs nothing. The process
// that makes the plan calls it. A command line or a script may be untrusted; the Follower decides
// what is granted.
#pragma once

#include "features/references/follower.h"

namespace jail::references {

/// What a command needs in a side jail, beyond the system's folders.
struct CommandFiles {
  std::vector<host::Grant> grants;  ///< All read-only, and within the org's ceiling.
  /// What is granted, and what is left out and why, such as a path in a credential store.
  plan::SetUp set_up;
  /// The first of the files that a jailed command could have written, or "". Give no secret to a
  /// command that has one.
  std::string writable;
};

/// For `argv`, which the caller has from a file that no run can write, and which starts in the
/// absolute `directory`. `kind` and `origin` describe it, as in plan::SetUpItem.
CommandFiles files_for_command(const plan::PartialPlan& plan, const sys::Strings& argv,
                               const std::string& directory, const std::string& kind,
                               const policy::Origin& origin);

/// Where and with which variables a command starts.
struct Context {
  Word directory;
  Lookup lookup;
};

/// Where the jailed command starts.
std::string working_directory(const plan::PartialPlan& plan);
/// The variables of the user's environment, as a command in the jail would need them.
Lookup user_variables(const plan::PartialPlan& plan);
/// `path` if it is absolute, else `path` beneath `directory`.
Word beneath(const Word& directory, Word path);

void follow_command(Follower& follower, const Words& argv, const Context& context,
                    const Cause& cause);
void follow_shell_line(Follower& follower, std::string_view line, const Context& context,
                       const Cause& cause);

}  // namespace jail::references
