// Reads the secret of each [[credential]] at the start of a run, and arranges for those with
// `refresh` to be read again. It runs in the supervisor. The sources are trusted as in source.h.
#pragma once

#include "features/credentials/settings.h"
#include "features/credentials/vault.h"

namespace jail::credentials {

/// One for each credential of the plan. Throws if a required one cannot be read.
std::vector<Secret> read_secrets(const supervisor::RunContext& context);

/// Whether `source` is a file that a jailed command could have filled with a stranger's key.
bool is_in_doubt(const plan::Plan& plan, const Credential& credential, const SecretSource& source);

}  // namespace jail::credentials
