// What try_open does where openat2 fails with ENOSYS. Jail's own seccomp filter makes it fail on
// Linux before 6.2 and at the Landlock level, so code that runs inside a jail comes here. The path
// may be untrusted.
#pragma once

#include <sys/types.h>

#include <string>

#include "sys/fd.h"

namespace jail::sys {

/// As try_open, with one openat for each component. It also refuses a ".." in a relative path that
/// would stay beneath `dir`.
Fd open_by_parts(int dir, const std::string& path, int flags, mode_t mode);

}  // namespace jail::sys
