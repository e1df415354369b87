// Looks after the project's files: holds changes to guarded paths for review, records a run for
// `jail undo`, and runs on drafts. It runs in the supervisor and in its own subcommands, outside
// the jail. The project's files are not trusted.
#pragma once

#include "feature_table.h"

namespace jail::changes {

extern const Feature kFeature;

}  // namespace jail::changes
