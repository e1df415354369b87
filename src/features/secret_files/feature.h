// Finds the project's untracked files that hold secrets, and hides them from the command.
#pragma once

#include "feature_table.h"

namespace jail::secret_files {

extern const Feature kFeature;

}  // namespace jail::secret_files
