// Makes a draft on your machine of the files that a remote run has changed. The jailed rsync has
// put them in a folder, and they are hostile: like a draft's layers they are only listed, hashed
// and copied, and no symlink is followed. What they are compared with is the Trip's own list.
#pragma once

#include "features/remote/home/trip.h"
#include "plan/plan.h"
#include "supervisor/outcome.h"

namespace jail::remote {

/// `folder` holds `before` and `after`, as Ended::result says. Prints what the draft has.
void make_draft(const plan::PartialPlan& partial, const Trip& trip, const std::string& folder,
                supervisor::Outcome& outcome);

}  // namespace jail::remote
