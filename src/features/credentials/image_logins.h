// Makes credentials of the logins that `docker login` or `podman login` has stored on the user's
// machine. The supervisor runs it while it makes the plan. A file that a command could have written
// gives none.
#pragma once

#include <map>
#include <string>

#include "features/credentials/settings.h"
#include "plan/plan.h"

namespace jail::credentials {

/// The keys of features/containers set this.
struct ImageLoginUse {
  bool pulls = false;
  bool pushes = false;
};

/// In the findings.
struct ImageLogins {
  /// "USER:PLACEHOLDER", by the registry's name in the client's config.json.
  std::map<std::string, std::string> placeholders;
  /// A credential helper has a login, and has not been asked for it.
  bool awaits_helper = false;
};

/// Adds a credential to `broker` for each login at a registry that the run may reach. Without
/// `runs_helpers`, one that a credential helper holds is listed, but has no secret.
void add_image_logins(const plan::PartialPlan& plan, bool runs_helpers, Broker& broker,
                      plan::Contribution& out);

}  // namespace jail::credentials
