#pragma once

#include "plan/launch_spec.h"
#include "sandbox/landlock.h"

/// Confinement at the level `landlock`, among the host's own files, sockets and processes.
namespace jail::sandbox {

/// Adds a rule for each of the plan's grants.
void allow_grants(const plan::LaunchSpec& spec, Landlock& landlock);

/// Gives up every capability that the plan does not keep, and sets no_new_privs. Unlike
/// drop_privileges() it needs none to do so.
void drop_capabilities(const plan::LaunchSpec& spec);

/// Refuses what namespaces would have kept apart, in this process and all that it starts. Socket
/// calls and LaunchSpec::notified_calls wait for whoever holds the result. Throws if no listener
/// can be had.
sys::Fd install_landlock_only_filter(const plan::LaunchSpec& spec);

}  // namespace jail::sandbox
