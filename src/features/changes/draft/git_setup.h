// Prepares git's files in a draft, in the supervisor before each run. The repository is untrusted,
// as an earlier command may have written it, so no symlink in it is followed.
#pragma once

#include "features/changes/draft/draft.h"

namespace jail::changes::draft {

/// Gives the draft a copy of git's configuration without its credentials. Also saves the host's
/// index as it is now, to compare with later: the user's git rewrites that file often, mostly
/// without changing what it stages. Notes the commit at which the draft starts, too.
void prepare_git(Draft& draft);

}  // namespace jail::changes::draft
