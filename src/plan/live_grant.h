// Widens the plan of a running session, in the supervisor. The grant comes from the user, by way of
// the control socket or an approval prompt, and is checked like an option on the command line.
#pragma once

#include <memory>
#include <optional>

#include "plan/plan.h"

namespace jail::plan {

struct Widened {
  std::shared_ptr<const Plan> plan;
  /// The mount to add to the running jail so that it matches `plan`. Empty if none is needed.
  std::optional<Mount> mount;
  sys::Strings hidden;  ///< The secret files in it.
};

/// Returns the plan with one more grant. `item` is an entry of network.allow, network.publish,
/// filesystem.read or filesystem.write. Throws sys::Error if the org's ceiling forbids it, or if it
/// cannot be added to a running jail.
Widened with_grant(const Plan& plan, const policy::Item& item);

/// The plan without the published port that listens on `host_port` on the user's machine.
std::shared_ptr<const Plan> without_published(const Plan& plan, uint16_t host_port);

}  // namespace jail::plan
