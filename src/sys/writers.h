// Tells whether any process has a file open for writing. Any process may use it, on any file.
#pragma once

#include <fcntl.h>

#include <cerrno>
#include <csignal>
#include <optional>

namespace jail::sys {

/// True while a descriptor or a shared mapping can write to the regular file that `read_only_fd`
/// has open. Empty where that cannot be told: the file is another user's, or its filesystem has no
/// leases. The kernel grants a read lease only on a file that has no writer.
inline std::optional<bool> has_writers(int read_only_fd) {
  // An open for writing during the lease sends a signal. SIGURG is ignored by default.
  if (::fcntl(read_only_fd, F_SETSIG, SIGURG) != 0) return {};
  if (::fcntl(read_only_fd, F_SETLEASE, F_RDLCK) != 0)
    return errno == EAGAIN ? std::optional(true) : std::nullopt;
  ::fcntl(read_only_fd, F_SETLEASE, F_UNLCK);
  return false;
}

}  // namespace jail::sys
