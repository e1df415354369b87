#pragma once

#include <memory>

#include "policy/keys.h"
#include "supervisor/run_context.h"

namespace jail::supervisor {
class Session;
}

namespace jail::approvals {

/// Lets a running session reach hosts. `by` is "allow" or "ask". Throws if the org policy, a
/// `deny` or `offline` stands against it.
void grant_hosts(supervisor::Session& session, const std::string& pattern, const char* by);

/// Mounts an absolute path of the host's in a running jail. Throws if it cannot be granted.
void grant_path(supervisor::Session& session, const std::string& path, bool writable);

/// Asks before a connection to an unlisted host is refused. Null if this run does not ask.
std::unique_ptr<supervisor::RunningFeature> start_asking(supervisor::Session& session);

/// Serves `jail host-run`. Null if the policy has no host commands.
std::unique_ptr<supervisor::RunningFeature> start_host_commands(supervisor::Session& session);

}  // namespace jail::approvals
