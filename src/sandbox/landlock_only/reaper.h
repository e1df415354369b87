#pragma once

#include "sandbox/init.h"

namespace jail::sandbox {

/// Does a pid namespace's work at the level `landlock`. The keeper is init's parent, outside init's
/// confinement. When init or the supervisor dies, or on SIGTERM, it kills every process beneath it
/// and exits. The first message on `control` is init's `born`, or `failed`.
[[noreturn]] void run_reaper(pid_t supervisor, const plan::LaunchSpec& spec,
                             const Inheritance& inherited, Channel control, Channel sockets);

}  // namespace jail::sandbox
