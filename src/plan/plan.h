// The plan of a run: everything that the command gets, worked out for this host. It is made once
// and then only read, so `jail run`, `jail explain` and `jail why` see the same thing. The
// supervisor makes it, from trusted input and from files that an earlier command may have written.
#pragma once

#include <memory>
#include <optional>

#include "host/hidden.h"
#include "host/host_paths.h"
#include "plan/backend.h"
#include "plan/contribution.h"
#include "plan/facts.h"
#include "plan/launch_spec.h"
#include "plan/request.h"
#include "policy/policy.h"

namespace jail::plan {

/// A plan before the host has been probed. A feature's `contribute` sees this much.
struct PartialPlan {
  host::User user;
  Request request;
  std::optional<host::Project> project;
  policy::Policy policy;
  const Backend* backend;
  std::string session;  ///< The run's id.

  /// The sum of the policy's rules and the features' contributions, within the org's ceiling.
  Contribution total;
  /// The network hosts and ports that the ceiling took out of that sum.
  policy::List<std::string> dropped;
  host::HostPaths paths;

  /// A feature's keys, as the profiles set them.
  template <class Section>
  const Section& settings() const {
    return policy.sections.get<Section>();
  }
  /// What a feature stored in Contribution::findings.
  template <class Findings>
  const Findings& found() const {
    return total.findings.get<Findings>();
  }
  bool is_quiet() const { return request.verbosity == Verbosity::quiet; }
};

struct Plan : PartialPlan {
  host::HideRules hide;
  Facts facts;
  LaunchSpec spec;
};

/// Reads and merges the profiles. Like make_plan(), it throws sys::Error for a wrong option,
/// profile or path, and changes none of the user's files.
PartialPlan begin_plan(Request request);
/// Adds each feature's contribution, probes the host, and works out the LaunchSpec.
std::shared_ptr<const Plan> make_plan(PartialPlan partial);
inline std::shared_ptr<const Plan> make_plan(Request request) {
  return make_plan(begin_plan(std::move(request)));
}

/// The only way for anything to get into `plan.total`, at the start or in a running session. It
/// cuts the new sum to the org's ceiling.
void add_within_ceiling(PartialPlan& plan, Contribution contribution);

}  // namespace jail::plan
