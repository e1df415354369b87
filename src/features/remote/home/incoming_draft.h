// Makes a draft of the files that a remote run has changed, in the stand-in on your machine. The
// jailed rsync has put them in a folder and has ended, so they no longer change. They are hostile:
// like a draft's layers they are only listed, hashed and copied, and no symlink is followed. The
// walk starts at the project's roots, and takes the list of what was sent from the RemoteRun, never
// from the result.
#pragma once

#include "features/remote/home/remote_run.h"
#include "plan/plan.h"
#include "supervisor/outcome.h"

namespace jail::remote {

/// `folder` holds `before` and `after`, as Ended::result says. Prints what the draft has.
void make_draft(const plan::PartialPlan& partial, const RemoteRun& run, const std::string& folder,
                supervisor::Outcome& outcome);

}  // namespace jail::remote
