// Opens a FIFO for the command, in the write monitor. That waits for the other end, so it is done
// on a thread of its own. The FIFO and the flags are the command's.
#pragma once

#include <sys/types.h>

#include <cstdint>

#include "sandbox/seccomp_reply.h"
#include "sys/fd.h"

namespace jail::sandbox::monitor {

/// Answers the call, now or later. `fifo` is open with O_PATH. A signal to the thread `caller`
/// interrupts the call, as it would the kernel's own.
void open_fifo(sys::Fd fifo, uint32_t flags, pid_t caller, const Reply& reply);

}  // namespace jail::sandbox::monitor
