// The back end for `--isolation landlock`, for machines without user namespaces. It is weaker than
// the namespace back end; docs/threat-model.md says what it guarantees. The supervisor runs this
// file, on a plan that it made itself.
#pragma once

#include "plan/backend.h"

namespace jail::sandbox {

const plan::Backend& landlock_only_backend();

}  // namespace jail::sandbox
