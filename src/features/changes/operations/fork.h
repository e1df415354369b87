// Makes a new draft with the files and the private home of a session or snapshot. The caller's
// process runs it. The request is trusted; what a session has written is not.
#pragma once

#include "features/changes/operations/selection.h"
#include "plan/request.h"

namespace jail::changes {

/// Copies the selected session or snapshot to a draft called `typed.name`. Returns the request that
/// runs in it: the source's, with `typed` on top. This makes a plan, so start the result with
/// supervisor::start_detached(), never with supervisor::run().
plan::Request make_fork(const Selection& selection, const plan::Request& typed);

}  // namespace jail::changes
