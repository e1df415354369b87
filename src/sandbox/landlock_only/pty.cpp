#include "sandbox/landlock_only/pty.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#include "sandbox/usage.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::sandbox {
namespace {

constexpr int kPtyFlags = O_RDWR | O_NOCTTY | O_CLOEXEC;
/// Passed to TIOCGPTPEER in place of a master's descriptor, this asks the supervisor for both sides
/// of a new PTY. It is for init's own children, whose descriptors the supervisor cannot inspect.
/// The result packs the two descriptor numbers into 15 bits each.
constexpr int kBothSides = -2;
constexpr int kSideBits = 15;

/// The path of the slave side of the caller's descriptor `master`, or "" if that is no PTY master.
std::string peer_of(const Notification& call, int master) {
  const std::string info =
      sys::read_file(sys::format("/proc/{}/fdinfo/{}", call.pid(), master)).value_or("");
  if (info.find("\ntty-index:") == std::string::npos) return "";
  return sys::format("/dev/pts/{}", number_after(info, "tty-index:"));
}

}  // namespace

Pty open_pty() {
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

void emulate_tiocgptpeer(const Notification& call, const Reply& reply) {
  const auto master = static_cast<int>(call.argument(0));
  if (master == kBothSides) {
    const Pty pty = open_pty();
    const int64_t first = sys::check(reply.give(pty.master.get(), true), "lend a PTY");
    const int64_t second = sys::check(reply.give(pty.terminal.get(), true), "lend a PTY");
    return reply.finish(0, first << kSideBits | second);
  }
  const auto flags = static_cast<int>(call.argument(2));
  const std::string path = peer_of(call, master);
  if (path.empty()) return reply.finish(EACCES);
  const sys::Fd terminal =
      sys::own(::open(path.c_str(), (flags & (O_ACCMODE | O_NONBLOCK)) | O_NOCTTY | O_CLOEXEC),
               "open", path);
  // Check again: before the open, the PTY's number may have been reused for a terminal outside the
  // jail. It cannot be reused while it is open here.
  if (peer_of(call, master) != path) return reply.finish(EACCES);
  reply.finish_with(terminal.get(), (flags & O_CLOEXEC) != 0);
}

}  // namespace jail::sandbox
