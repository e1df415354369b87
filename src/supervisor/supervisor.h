#pragma once

#include "plan/plan.h"
#include "sandbox/jail.h"
#include "supervisor/outcome.h"
#include "supervisor/run_context.h"
#include "supervisor/session/detachment.h"
#include "supervisor/session/listing.h"

namespace jail::supervisor {

/// How a run stands to the world outside it.
struct Launch {
  Listing* listing = nullptr;  ///< Null for a run that is no session. The caller concludes it.
  Detachment* detachment = nullptr;
  std::function<std::unique_ptr<RunningFeature>(const RunContext&)>
      start_part;                       ///< One more, if it is set.
  std::unique_ptr<sandbox::Jail> jail;  ///< One that was made before the Setup, to save time.
};

/// Builds the jail, runs the command in it and reports. Throws sys::Error if the jail cannot start.
Outcome run(plan::Plan& plan, const sandbox::Inheritance& inherited, Launch launch);
/// The same, as a session in the foreground unless the request is bare.
Outcome run(plan::Plan& plan, const sandbox::Inheritance& inherited);

}  // namespace jail::supervisor
