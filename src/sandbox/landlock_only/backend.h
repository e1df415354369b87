// The back end for `--isolation landlock`, for machines without user namespaces. It is weaker than
// the usual one; docs/isolation.md has its promise.
#pragma once

#include "plan/backend.h"

namespace jail::sandbox {

const plan::Backend& landlock_only_backend();

}  // namespace jail::sandbox
