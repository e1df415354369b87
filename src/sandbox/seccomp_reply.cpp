#include "sandbox/seccomp_reply.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>

#include <cerrno>

namespace jail::sandbox {

bool Reply::is_awaited() const {
  return ::ioctl(listener_, SECCOMP_IOCTL_NOTIF_ID_VALID, &id_) == 0;
}

void Reply::send(int error, int64_t result, uint32_t flags) const {
  seccomp_notif_resp answer{.id = id_, .val = result, .error = -error, .flags = flags};
  // Unanswered, the caller would wait for ever.
  while (::ioctl(listener_, SECCOMP_IOCTL_NOTIF_SEND, &answer) != 0 &&
         (errno == EINTR || errno == ENOMEM)) {
  }
}

void Reply::continue_call() const { send(0, 0, SECCOMP_USER_NOTIF_FLAG_CONTINUE); }

void Reply::finish(int error, int64_t result) const { send(error, error == 0 ? result : 0, 0); }

int Reply::add(int fd, bool close_on_exec, uint32_t flags, int at) const {
  seccomp_notif_addfd request{.id = id_,
                              .flags = flags,
                              .srcfd = static_cast<uint32_t>(fd),
                              .newfd = static_cast<uint32_t>(at),
                              .newfd_flags = close_on_exec ? O_CLOEXEC : 0U};
  return ::ioctl(listener_, SECCOMP_IOCTL_NOTIF_ADDFD, &request);
}

void Reply::finish_with(int fd, bool close_on_exec) const {
  if (add(fd, close_on_exec, SECCOMP_ADDFD_FLAG_SEND, 0) < 0) finish(errno);
}

int Reply::give(int fd, bool close_on_exec, int at) const {
  return at < 0 ? add(fd, close_on_exec, 0, 0)
                : add(fd, close_on_exec, SECCOMP_ADDFD_FLAG_SETFD, at);
}

}  // namespace jail::sandbox
