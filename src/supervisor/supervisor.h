// The supervisor's event loop: it has the jail built, starts the features and the command, and
// serves them until the command ends. It runs on the host, with the user's rights. The plan is
// trusted; what arrives from the jail is not.
#pragma once

#include "supervisor/run.h"
#include "supervisor/session/listing.h"

namespace jail::supervisor {

struct Launch {
  const sandbox::Inheritance& inherited;
  sandbox::Launcher& launcher;
  const RunOptions& options;
  Listing* listing;  ///< Null for a run that is no session.
};

/// Returns when the jail and its mounts are gone. Each live grant replaces `plan`.
Outcome supervise(std::shared_ptr<const plan::Plan>& plan, const plan::RunStates& states,
                  const Launch& launch);

}  // namespace jail::supervisor
