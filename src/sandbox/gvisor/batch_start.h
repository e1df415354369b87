// Runs gVisor under SCHED_BATCH while the guest's first processes start. The bridge uses it.
//
// For each mapping, gVisor wakes a stub thread and then waits for it. A stub that preempts gVisor
// spins until the next tick, which adds some 40 ms to a start. SCHED_BATCH threads preempt nobody.
// On a busy machine that makes every system call wait for a tick, so it must not last.
#pragma once

#include <chrono>

namespace jail::sandbox::gvisor {

constexpr std::chrono::milliseconds kBatchTime{50};

/// Both do nothing if the user has given jail another policy than SCHED_OTHER.
void begin_batch();
/// False if it found nothing to change. Until then call it again, as threads inherit the policy.
bool end_batch();

}  // namespace jail::sandbox::gvisor
