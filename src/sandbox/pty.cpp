#include "sandbox/pty.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <cstdlib>

namespace jail::sandbox {

Pty open_pty() {
  constexpr int kPtyFlags = O_RDWR | O_NOCTTY | O_CLOEXEC;
  Pty pty{sys::own(::open("/dev/ptmx", kPtyFlags), "open a PTY")};
  sys::check(::unlockpt(pty.master.get()), "unlock the PTY");
  pty.terminal.reset(::ioctl(pty.master.get(), TIOCGPTPEER, kPtyFlags));
  // gVisor lacks that ioctl.
  if (!pty.terminal && errno == ENOTTY)
    pty.terminal.reset(::open(::ptsname(pty.master.get()), kPtyFlags));
  if (pty.terminal) return pty;
  if (errno != EACCES) sys::throw_errno("open the PTY");
  const int both = sys::check(::ioctl(kBothSides, TIOCGPTPEER, 0), "open the PTY");
  return {sys::Fd(both >> kSideBits), sys::Fd(both & ((1 << kSideBits) - 1))};
}

}  // namespace jail::sandbox
