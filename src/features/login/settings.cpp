#include "features/login/settings.h"

#include <algorithm>

#include "policy/entries.h"
#include "sys/error.h"
#include "sys/format.h"

namespace jail::login {

void Login::check(const policy::Endpoint& site, const policy::Network& network) const {
  const policy::Verdict verdict = network.decide(site);
  if (verdict.reason == policy::Verdict::Reason::offline) {
    throw sys::Error(sys::format("this run is offline ({})", verdict.origin->str()));
  }
  if (verdict.reason == policy::Verdict::Reason::denied) {
    throw sys::Error(sys::format("{} is denied ({})", site.host.text(), verdict.origin->str()));
  }
  const auto covers_site = [&](const policy::Sourced<policy::HostPattern>& host) {
    return host.value.matches(site.host) && host.value.port().value_or(kHttpsPort) == site.port;
  };
  if (std::ranges::none_of(hosts, covers_site)) {
    throw sys::Error(sys::format("{} is not a login host", site.str()),
                     "if you log in there, add it to login.hosts in a profile");
  }
}

std::span<const policy::Key> keys() {
  static constexpr policy::Bound kPages{
      .match = policy::Bound::Match::host, .kept_if_built_in = true, .ports = {kHttpsPort}};
  static constexpr policy::Key kKeys[] = {
      {
          .path = kHostsKey,
          .type = &policy::types::kListOf<policy::types::kHost>,
          .description =
              "The command may have https pages of these hosts opened in your browser. The login's "
              "callback port is forwarded into the jail while the login lasts.",
          .tightens = policy::never,
          .bound = kPages,
          .merge =
              [](const policy::Value& v, policy::Policy& p) {
                add(p.rules.hosts[kHostsKey], v, policy::host_pattern);
              },
      },
  };
  return kKeys;
}

}  // namespace jail::login
