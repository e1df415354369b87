// Reads the secret of each [[credential]] at the start of a run, and arranges for those with
// `refresh` to be read again. It runs in the supervisor. The sources are trusted as in source.h.
#pragma once

#include "features/credentials/vault.h"

namespace jail::credentials {

/// One for each credential of the plan. Throws if a required one cannot be read.
std::vector<Secret> read_secrets(const supervisor::RunContext& context);

}  // namespace jail::credentials
