#include "features/ssh/settings.h"

#include "policy/entries.h"
#include "sys/format.h"

namespace jail::ssh {
namespace {

namespace types = policy::types;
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

constexpr policy::Key kKeys[] = {
    {
        .path = "ssh.hosts",
        .type = &types::kListOf<types::kHost>,
        .description = "Your ssh agent logs in to these hosts, and to no others. Connections to "
                       "each are allowed, by default on port 22. Each must be in your known_hosts, "
                       "and cannot have a wildcard.",
        .tightens = policy::never,
        .bound = kSshHosts,
        .merge = add_host,
    },
    {
        .path = "ssh.sign_commits",
        .type = &types::kBoolean,
        .description =
            "Your ssh agent makes signatures for git, and git inside the jail signs every commit.",
        .tightens = policy::if_false,
        .bound = policy::kChecked,
        .merge =
            [](In v, policy::Policy& p) {
              put(p.sections.edit<Ssh>().sign_commits, v, policy::flag);
            },
    },
};

}  // namespace

std::span<const policy::Key> keys() { return kKeys; }

}  // namespace jail::ssh
