// Reads the organisation's policy from /etc/jail, in every process that makes a plan. The files are
// trusted only after a check that nobody but root could have written them.
#pragma once

#include <string>

#include "policy/org/org.h"

namespace jail::host {

/// Reads the org policy, which is empty on most machines. Throws sys::Error if a part of it is
/// broken, cannot be read, or could have been written by anyone but root.
policy::Org read_org_policy();

/// Reads one file, whoever owns it.
policy::Org read_uninstalled_policy(const std::string& file);

/// For `--policy`: from now on, this process takes `file` for the whole org policy. Anyone may have
/// written it, so the process must start no jail, and HostProgram runs nothing.
void try_org_policy(const std::string& file);
bool is_trying_org_policy();

/// Throws unless only root can change the content of `file`, or which file its path leads to.
void require_roots_own(const std::string& file);

}  // namespace jail::host
