#include "features/references/feature.h"

#include <algorithm>

#include "features/references/sources.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::references {
namespace {

plan::Contribution contribute(const plan::PartialPlan& plan) {
  plan::Contribution out;
  const auto& sources = plan.settings<References>().sources;
  if (sources.empty() || plan.request.bare || plan.request.side_jail) return out;
  Follower follower(plan, out, /*is_session=*/true);
  for (const auto& [source, origin] : sources) follow_source(follower, source, origin);
  return out;
}

/// Throws if a rule or the search for secrets has hidden the code of a blocking hook after all.
plan::Additions complete(const plan::Plan& plan) {
  for (const auto& [path, origin] : plan.found<FollowedPaths>().required) {
    const policy::Origin* rule = plan.hide.reason(path, false);
    for (const auto& hidden : plan.facts.hidden) {
      if (sys::is_within(path, hidden.value.real)) rule = &hidden.origin;
    }
    if (rule == nullptr) continue;
    throw sys::Error(sys::format("{}: a hook needs {}, which {} hides; without it, the agent would "
                                 "lose a restriction",
                                 origin.str(), plan.user.show(path), rule->str()),
                     "let it in with --unhide " + sys::shell_quote(path));
  }
  return {};
}

}  // namespace

const Feature kFeature{
    .keys = keys,
    .contribute = contribute,
    .complete = complete,
};

}  // namespace jail::references
