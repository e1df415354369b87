// The back end for `--isolation full`: user, mount, pid and network namespaces, with Landlock and
// seccomp as further layers. This is the supervisor's side, which clones init and sends it the
// trusted LaunchSpec. init.h has the other side.
#pragma once

#include "plan/backend.h"

namespace jail::sandbox {

const plan::Backend& namespace_backend();

}  // namespace jail::sandbox
