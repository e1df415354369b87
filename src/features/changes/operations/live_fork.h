// Starts a fork in which a running session's processes go on. The caller's process runs it. The
// request is trusted; what the session has written is not.
#pragma once

#include "features/changes/operations/selection.h"
#include "supervisor/start_detached.h"

namespace jail::changes {

/// The session is paused while its files and its processes are copied, and then runs on, also if
/// this fails. A fork that does not start leaves no draft. Of `typed`, only the name, the project,
/// the report and the verbosity may be set.
supervisor::DetachedStart start_live_fork(const std::string& session, const plan::Request& typed,
                                          Observer& observer, supervisor::DetachOptions options);

}  // namespace jail::changes
