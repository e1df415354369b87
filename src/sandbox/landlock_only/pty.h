// Opens PTYs. Init calls open_pty() in both back ends. Under `--isolation landlock` the supervisor
// opens the slave side for processes in the jail, whose requests are not trusted.
#pragma once

#include "sandbox/seccomp_notify.h"
#include "sandbox/seccomp_reply.h"

namespace jail::sandbox {

struct Pty {
  sys::Fd master;
  sys::Fd terminal;
};

Pty open_pty();

/// Emulates the TIOCGPTPEER ioctl under `--isolation landlock`, where nothing in /dev/pts can be
/// opened from inside the jail.
void emulate_tiocgptpeer(const Notification& call, const Reply& reply);

}  // namespace jail::sandbox
