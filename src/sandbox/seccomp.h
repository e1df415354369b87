// Compiles and installs the seccomp filter that limits the command's system calls. Init runs it,
// and the build does for the default filter. The rules come from the policy and are trusted.
#pragma once

#include <linux/filter.h>

#include <span>
#include <vector>

#include "policy/syscalls.h"

namespace jail::sandbox {

using Filter = std::vector<sock_filter>;

/// Compiles the rules with libseccomp, which takes over a millisecond.
/// `allows_namespaces` is for a container engine, which may make any kind but a cgroup namespace.
Filter compile_filter(const policy::SyscallRules& rules, bool allows_namespaces = false);

/// The default rules, compiled when jail was built.
std::span<const sock_filter> default_filter();

/// Applies a filter to this process and all that it starts. Needs no_new_privs.
void install_filter(std::span<const sock_filter> filter);

}  // namespace jail::sandbox
