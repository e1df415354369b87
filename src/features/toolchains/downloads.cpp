#include "features/toolchains/downloads.h"

#include "features/toolchains/settings.h"

namespace jail::toolchains {

void allow_downloads(const plan::PartialPlan& plan, plan::Contribution& out) {
  const auto& downloads = plan.settings<Toolchains>().downloads;
  if (downloads.empty()) return;
  const policy::Network& network = plan.total.network;
  const policy::Network registries = out.network;
  for (const auto& [download, origin] : downloads) {
    for (const auto& host : download.hosts) {
      const policy::Endpoint target{host.exact_host().value(), host.port().value()};
      const policy::Verdict verdict = network.decide(target);
      const bool is_allowed = verdict.allowed() || registries.decide(target).allowed();
      // A host that is allowed in full gets no rule, as a rule refuses every path that it does not
      // list.
      const bool has_own_rules = std::ranges::any_of(network.rules, [&](const auto& rule) {
        return !rule.value.is_orgs && rule.value.covers(target);
      });
      if (is_allowed ? !has_own_rules : verdict.origin != nullptr) continue;
      policy::Scope rule = download;
      rule.hosts = {host};
      out.network.rules.push_back({std::move(rule), origin});
      if (!is_allowed) out.network.allow.push_back({host, origin});
    }
  }
}

}  // namespace jail::toolchains
