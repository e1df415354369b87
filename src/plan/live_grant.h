// Widens the plan of a running session. The grant comes from the user, by way of the control socket
// or a question, and is checked like an option on the command line.
#pragma once

#include <memory>
#include <optional>

#include "plan/plan.h"

namespace jail::plan {

struct Widened {
  std::shared_ptr<const Plan> plan;
  /// What has to be mounted in the jail to make `plan` true. Empty if it needs nothing new.
  std::optional<Mount> mount;
};

/// `item` is an entry of network.allow, network.publish, filesystem.read or filesystem.write.
/// Throws sys::Error if the org's ceiling stands against it, or if a running jail cannot be given
/// it.
Widened with_grant(const Plan& plan, const policy::Item& item);

/// The plan without the published port that has this number on the host.
std::shared_ptr<const Plan> without_published(const Plan& plan, uint16_t host_port);

}  // namespace jail::plan
