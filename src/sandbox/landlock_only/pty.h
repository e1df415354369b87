#pragma once

#include "sandbox/landlock_only/reply.h"
#include "sandbox/seccomp_notify.h"

namespace jail::sandbox {

struct Pty {
  sys::Fd master;
  sys::Fd terminal;
};

Pty open_pty();

/// Answers TIOCGPTPEER at the level `landlock`, where nothing in /dev/pts can be opened from
/// inside.
void lend_terminal(const Notification& call, const Reply& reply);

}  // namespace jail::sandbox
