#include "sandbox/landlock_only/pty.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#include "sandbox/usage.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::sandbox {
namespace {

constexpr int kPtyFlags = O_RDWR | O_NOCTTY | O_CLOEXEC;
/// In place of a master's descriptor, asks the supervisor for both sides. It is for init's own
/// children, whose descriptors the supervisor cannot see. The result has 15 bits for each.
constexpr int kBothSides = -2;
constexpr int kSideBits = 15;

/// The path of the other side of one of the caller's masters, or "".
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
  if (pty.terminal) return pty;
  if (errno != EACCES) sys::throw_errno("open the PTY");
  const int both = sys::check(::ioctl(kBothSides, TIOCGPTPEER, 0), "open the PTY");
  return {sys::Fd(both >> kSideBits), sys::Fd(both & ((1 << kSideBits) - 1))};
}

void lend_terminal(const Notification& call, const Reply& reply) {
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
  // The number may have passed to a terminal of the host's, but not since it has been open here.
  if (peer_of(call, master) != path) return reply.finish(EACCES);
  reply.finish_with(terminal.get(), (flags & O_CLOEXEC) != 0);
}

}  // namespace jail::sandbox
