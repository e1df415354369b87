// Resolves a path inside a jail's root from outside the jail. The supervisor uses it for paths that
// the command chose, which are not trusted; RESOLVE_IN_ROOT keeps the lookup beneath the root.
#pragma once

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

#include <string>

#include "sys/fd.h"

namespace jail::sandbox {

/// An O_PATH descriptor for `path` as a process whose root is `root` would find it. `resolve` adds
/// RESOLVE_ flags. On failure the result is empty and errno set.
inline sys::Fd open_in(int root, const std::string& path, uint64_t resolve, uint64_t flags = 0) {
  const open_how how{.flags = O_PATH | O_CLOEXEC | flags, .resolve = RESOLVE_IN_ROOT | resolve};
  return sys::Fd(static_cast<int>(::syscall(SYS_openat2, root, path.c_str(), &how, sizeof how)));
}

}  // namespace jail::sandbox
