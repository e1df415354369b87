// Finds the user's untracked files that hold secrets, and hides them from the command. The
// search runs in the process that makes the plan; only the supervisor asks the user about them. The
// file names are untrusted: an earlier command may have chosen them.
#pragma once

#include "feature_table.h"

namespace jail::secret_files {

extern const Feature kFeature;

}  // namespace jail::secret_files
