// Keeps the user's secret files from the command for as long as it runs, also those that the user
// makes or saves meanwhile. It has a thread of the supervisor's, since a mask cannot wait for a
// busy event loop. A command can cause any number of events, with any names.
#pragma once

#include "supervisor/run_context.h"

namespace jail::secret_files {

/// `searched_at` is the file_time_now() before the search. With `is_stale`, the folders are listed
/// again before the command starts. Returns null for a jail without mounts.
std::unique_ptr<supervisor::RunningFeature> follow_run(const supervisor::RunContext& context,
                                                       int64_t searched_at, bool is_stale);

}  // namespace jail::secret_files
