#include "features/ssh/settings.h"

#include "policy/entries.h"
#include "sys/format.h"

namespace jail::ssh {
namespace {

using In = const policy::Value&;

policy::Endpoint ssh_host(In value) {
  if (const size_t at = value.string().rfind('@'); at != std::string::npos) {
    value.origin.fail("the agent cannot be limited to one account on a host",
                      sys::format("write: \"{}\"", value.text.substr(at + 1)));
  }
  const policy::HostPattern pattern = policy::host_pattern(value);
  const auto host = pattern.exact_host();
  if (!host) {
    value.origin.fail("a host is recognised by its key, so a wildcard cannot be used here",
                      "list each host");
  }
  return {*host, pattern.port().value_or(kSshPort)};
}

void add_host(In value, policy::Policy& policy) {
  const policy::Endpoint host = ssh_host(value);
  policy.sections.edit<Ssh>().hosts.push_back({host, value.origin});
  policy.rules.network.allow.push_back({policy::HostPattern(host), value.origin});
  policy.rules.hosts[kHostsKey].push_back({policy::HostPattern(host), value.origin});
}

constexpr policy::Bound kSshHosts{
    .match = policy::Bound::Match::host, .ports = {kSshPort}, .opens_ports = true};

// clang-format off
constexpr policy::Key kKeys[] = {
    {"ssh.hosts", policy::Shape::list, policy::never, kSshHosts,
     add_host},
    {"ssh.sign_commits", policy::Shape::scalar, policy::if_false, policy::kChecked,
     [](In v, policy::Policy& p) { put(p.sections.edit<Ssh>().sign_commits, v, policy::flag); }},
};
// clang-format on

}  // namespace

std::span<const policy::Key> keys() { return kKeys; }

}  // namespace jail::ssh
