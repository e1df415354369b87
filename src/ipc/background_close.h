// Closes a descriptor whose release is slow, without waiting for it. Any process may use it.
#pragma once

#include "sys/fd.h"

namespace jail::ipc {

/// Leaves the last reference to `file` in the queue of a socket that only that queue refers to.
/// From Linux 6.9, a kernel thread collects such sockets, so not even this process's exit waits. On
/// older kernels, or if a call fails, it is a plain close.
void close_in_background(sys::Fd file);

}  // namespace jail::ipc
