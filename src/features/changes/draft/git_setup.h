#pragma once

#include "features/changes/draft/draft.h"

namespace jail::changes::draft {

/// Before each run. Gives the draft git's configuration without its credentials, and notes what the
/// index stages now: the host's git rewrites it all the time, mostly to no effect.
void prepare_git(Draft& draft);

}  // namespace jail::changes::draft
