// Confinement for `--isolation landlock`: Landlock rules, capabilities and an extra seccomp filter.
// Init applies them to itself. The LaunchSpec is trusted, but its paths are opened without
// following symlinks, which another jailed command could have planted.
#pragma once

#include "plan/launch_spec.h"
#include "sandbox/landlock.h"

namespace jail::sandbox {

/// Adds a Landlock rule for each path that `spec` grants.
void allow_grants(const plan::LaunchSpec& spec, Landlock& landlock);

/// Drops every capability that `spec` does not keep, and sets no_new_privs. Unlike
/// drop_privileges(), it needs no capability to do so.
void drop_capabilities(const plan::LaunchSpec& spec);

/// Installs a seccomp filter that refuses what namespaces would have isolated, in this process and
/// its descendants. Returns the seccomp listener, which is notified of socket calls and of
/// LaunchSpec::notified_calls. Throws if the kernel gives no listener.
sys::Fd install_landlock_only_filter(const plan::LaunchSpec& spec);

}  // namespace jail::sandbox
