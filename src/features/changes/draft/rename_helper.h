// Lets the command rename a folder of an overlay's lower layer, which overlayfs refuses, and clone
// a repository there. It runs in the supervisor, on the seccomp listener's thread. The paths come
// from the command and are not trusted.
#pragma once

#include <memory>

#include "supervisor/run_context.h"

namespace jail::changes::draft {

/// The plan must notify on the calls that rename and link.
std::unique_ptr<supervisor::RunningFeature> help_with_renames(
    const supervisor::RunContext& context);

}  // namespace jail::changes::draft
