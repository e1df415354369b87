// Settles the runs whose supervisor was killed. The next jail process in the project does it. The
// records are jail's own, but the project and the command's copies are untrusted.
#pragma once

#include "features/changes/guard/settlement.h"

namespace jail::changes::guard {

std::vector<Settlement> recover(const host::User& user, const host::Project& project);

}  // namespace jail::changes::guard
