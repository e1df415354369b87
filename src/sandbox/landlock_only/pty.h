// Opens the slave side of a PTY for a process under `--isolation landlock`, where nothing in
// /dev/pts can be opened from inside. It runs in the supervisor, and the requests are not trusted.
#pragma once

#include "sandbox/pty.h"
#include "sandbox/seccomp_notify.h"
#include "sandbox/seccomp_reply.h"

namespace jail::sandbox {

/// Answers the TIOCGPTPEER ioctl.
void emulate_tiocgptpeer(const Notification& call, const Reply& reply);

}  // namespace jail::sandbox
