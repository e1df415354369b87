#include "features/ssh/settings.h"

#include "policy/entries.h"
#include "policy/key_table.h"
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

// clang-format off
constexpr policy::Key kKeys[] = {
  {"ssh.hosts",        policy::Shape::list,   policy::never,    [](In v, policy::Policy& p) { policy::add(p.ssh.hosts, v, ssh_host); }},
  {"ssh.sign_commits", policy::Shape::scalar, policy::if_false, [](In v, policy::Policy& p) { policy::put(p.ssh.sign_commits, v, policy::flag); }},
};
// clang-format on

}  // namespace

std::span<const policy::Key> ssh_keys() { return kKeys; }

}  // namespace jail::ssh
