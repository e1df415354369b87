#include "sandbox/landlock_only/pty.h"

#include <fcntl.h>

#include "sandbox/proc_files.h"
#include "sys/format.h"

namespace jail::sandbox {
namespace {

/// The path of the slave side of the caller's descriptor `master`, or "" if that is no PTY master.
std::string peer_of(const Notification& call, int master) {
  const std::string info = read_proc_file(call.pid(), sys::format("fdinfo/{}", master));
  if (info.find("\ntty-index:") == std::string::npos) return "";
  return sys::format("/dev/pts/{}", number_after(info, "tty-index:"));
}

}  // namespace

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
