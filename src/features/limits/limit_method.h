// Chooses how each limit is enforced on this machine, and applies the methods that need neither a
// cgroup nor the limit monitor. It runs in the supervisor, on trusted limits.
#pragma once

#include <sys/types.h>

#include "features/limits/settings.h"
#include "plan/plan.h"

namespace jail::limits {

enum class LimitMethod { none, cgroup, rlimit, pid_max, second_kernel, affinity, watching };

/// `none` if there is no such limit.
LimitMethod memory_method(const Limits& limits);
LimitMethod process_method(const Limits& limits, const plan::Plan& plan);
LimitMethod cpu_method(const Limits& limits);

// Each of these acts on init before it has started the command, which inherits the effect.
void set_process_rlimit(pid_t init, uint64_t processes);
/// For root, whom RLIMIT_NPROC does not bind. False if the kernel refuses.
bool set_pid_max(pid_t init, uint64_t processes);
void set_affinity(pid_t init, uint64_t cpus);

}  // namespace jail::limits
