#include "supervisor/session/detachment.h"

#include <fcntl.h>
#include <unistd.h>

#include "sandbox/inheritance.h"
#include "sys/files.h"

namespace jail::supervisor {

void Detachment::close_inherited_descriptors() {
  for (const auto& entry :
       sys::list_directory(AT_FDCWD, "/proc/" + sys::read_link(AT_FDCWD, "/proc/self") + "/fd")) {
    const int fd = std::stoi(entry.name);
    // jail's own descriptors are all close-on-exec.
    if (fd > STDERR_FILENO && ::fcntl(fd, F_GETFD) == 0) ::close(fd);
  }
}

void Detachment::leave(const std::string& id, const sys::Fd& messages) {
  if (::getsid(0) != ::getpid()) sys::check(::setsid(), "leave the caller's session");
  sandbox::replace_with_null(STDIN_FILENO);
  sandbox::replace_with_null(STDOUT_FILENO);
  ::dup2(messages.get(), STDERR_FILENO);
  std::exchange(announce_, nullptr)(id);
}

}  // namespace jail::supervisor
