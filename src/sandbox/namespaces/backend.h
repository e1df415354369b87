// The back end for `--isolation full`: user, mount, pid and network namespaces, with Landlock and
// seccomp as a second wall. This is the supervisor's side; init.h has the other.
#pragma once

#include "plan/backend.h"

namespace jail::sandbox {

const plan::Backend& namespace_backend();

}  // namespace jail::sandbox
