// Allows the package sources that a system's apt configuration names. The process that makes the
// plan runs it. It reads the host's or a prepared system's files, and never a layer's. Only the
// host's are trusted to name a private address or a port on loopback.
#pragma once

#include "plan/plan.h"

namespace jail::system_layer {

/// `base` is the root folder of the system.
void allow_sources(const plan::PartialPlan& plan, const std::string& base,
                   const policy::Origin& origin, plan::Contribution& out);

}  // namespace jail::system_layer
