// Finds the other hard links of hidden files, in the folders that are searched for secrets. It runs
// in the process that makes the plan. The folders are untrusted, so no symlink is followed.
#pragma once

#include "plan/plan.h"

namespace jail::secret_files {

/// Leaves out a name that git tracks, or that the user has shown. It lists folders only if a hidden
/// file has several names.
policy::List<sys::Resolved> other_names_of_hidden(const plan::Plan& plan);

}  // namespace jail::secret_files
