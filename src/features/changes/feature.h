// Looks after the project's files: holds changes to guarded paths for review, records a run for
// `jail undo`, and runs on drafts.
#pragma once

#include "feature_table.h"

namespace jail::changes {

extern const Feature kFeature;

}  // namespace jail::changes
