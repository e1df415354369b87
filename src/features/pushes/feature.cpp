#include "features/pushes/feature.h"

#include <algorithm>
#include <set>

#include "features/pushes/proxy/forge_guard.h"
#include "features/pushes/settings.h"
#include "features/ssh/settings.h"
#include "net/proxy_service.h"
#include "plan/explanation.h"
#include "supervisor/run_context.h"
#include "sys/format.h"

namespace jail::pushes {
namespace {

/// A forge serves the same repositories over HTTPS, so a remote that names ssh can go on working.
void prefer_https(const Pushes& pushes, plan::Contribution& out) {
  std::set<std::string> done;
  for (const auto& entry : pushes.rules) {
    const policy::Host& host = entry.value.host.host;
    const auto describes_it = [&](const auto& forge) { return serves_git(forge.value, host); };
    if (entry.value.host.port != 0 || std::ranges::none_of(pushes.forges, describes_it) ||
        !done.insert(host.text()).second) {
      continue;
    }
    const std::string key = sys::format("url.https://{}/.insteadOf", host.text());
    out.git_config.push_back({{key, sys::format("git@{}:", host.text())}, entry.origin});
    out.git_config.push_back({{key, sys::format("ssh://git@{}/", host.text())}, entry.origin});
  }
}

void narrow(plan::PartialPlan& plan) {
  if (plan.settings<Pushes>().rules.empty()) return;
  plan::Contribution out;
  for (const RuleSet& set : rule_sets(plan.policy)) {
    for (const auto& hosts : set.hosts.hosts) out.network.checked.push_back({hosts, {set.origin}});
    // The proxy refuses ssh to these hosts, but another ssh host could relay the connection.
    std::erase_if(plan.policy.sections.edit<ssh::Ssh>().hosts, [&](const auto& entry) {
      if (!set.hosts.covers(entry.value)) return false;
      const std::string reason =
          sys::format("{} has rules for pushes, which need HTTPS", set.origin);
      out.set_up.push_back({{"ssh host", entry.value.str(), reason}, entry.origin});
      return true;
    });
  }
  prefer_https(plan.settings<Pushes>(), out);
  plan::add_within_ceiling(plan, std::move(out));
}

void explain(const plan::Plan& plan, plan::Explanation& explanation) {
  for (const auto& [entry, origin] : plan.settings<Pushes>().rules) {
    const std::string host = entry.host.port == 0 ? entry.host.host.text() : entry.host.str();
    explanation.under({"pushes", "Pushes"})
        .push_back({"push", host + ": " + entry.rule.str(), origin.str()});
  }
}

class RunningRules final : public supervisor::RunningFeature, net::ProxyService {
 public:
  explicit RunningRules(const supervisor::RunContext& context)
      : sets_(rule_sets(context.plan.policy)),
        service_(context.egress.add_service(kExtensionName, *this)) {}

 private:
  std::string settings() const override { return ipc::encode(sets_).bytes; }
  net::protocol::FeatureAnswer answer(const net::ProxyConnection& /*connection*/,
                                      std::string /*question*/) override {
    ipc::throw_malformed("the rules for pushes take no question");
  }
  void forget(net::protocol::ConnectionId /*connection*/) override {}

  std::vector<RuleSet> sets_;
  net::Opening service_;
};

std::unique_ptr<supervisor::RunningFeature> start(const supervisor::RunContext& context) {
  if (context.plan.settings<Pushes>().rules.empty()) return nullptr;
  return std::make_unique<RunningRules>(context);
}

}  // namespace

const Feature kFeature{
    .keys = keys,
    .narrow = narrow,
    .explain = explain,
    .start = start,
    .proxy_extension = &kForgeGuard,
};

}  // namespace jail::pushes
