// Grants to a running session. Each makes a new plan, is logged, and is then carried out in the
// jail. The supervisor runs them for the user, by way of the control socket or a question. Each
// throws sys::Error if the policy refuses it.
#pragma once

#include <string>

#include "supervisor/run_context.h"

namespace jail::approvals {

/// `by` is "allow" or "ask". The organisation's policy, a `deny` and `offline` each override the
/// grant.
void grant_hosts(const supervisor::RunContext& context, const std::string& pattern, const char* by);
/// Lets a key that was typed inside go to the hosts that take only the user's own.
void grant_key(const supervisor::RunContext& context, const std::string& fingerprint);
/// Mounts an absolute path of the user's machine into the jail.
void grant_path(const supervisor::RunContext& context, const std::string& path, bool writable);
void publish_port(const supervisor::RunContext& context, policy::PublishedPort port);
void unpublish_port(const supervisor::RunContext& context, uint16_t host_port);

/// Throws if the audit log is required and has failed.
void record_grant(const supervisor::RunContext& context, const char* kind,
                  const std::string& subject, const char* by, const char* scope);

}  // namespace jail::approvals
