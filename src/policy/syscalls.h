// The default allowlist of system calls, and how profiles adjust it. The supervisor and the build
// step that compiles the default seccomp filter run this. Names from profiles are checked against
// the known calls.
#pragma once

#include <optional>
#include <string>

#include "sys/text.h"

namespace jail::policy {

struct Syscalls;

/// The calls that go through and those that fail with EPERM. Every other gives ENOSYS.
struct SyscallRules {
  sys::Strings allowed;
  sys::Strings refused;
};

SyscallRules default_syscall_rules();
/// The defaults as profiles adjust them; a deny wins.
SyscallRules syscall_rules(const Syscalls& adjustments);

/// Negative for a call that this architecture lacks; empty for a name that none has.
std::optional<int> syscall_number(const std::string& name);
sys::Strings known_syscalls();
/// True for the calls that no profile may allow.
bool is_sealed(const std::string& name);

}  // namespace jail::policy
