#include "policy/rules.h"

#include <algorithm>

#include "sys/append.h"

namespace jail::policy {

void Rules::add(const Rules& later) {
  for (const auto list : {&Filesystem::read, &Filesystem::read_if_present, &Filesystem::write,
                          &Filesystem::hide, &Filesystem::unhide, &Filesystem::sockets,
                          &Filesystem::guard, &Filesystem::unguard, &Filesystem::search_skip}) {
    sys::append(filesystem.*list, later.filesystem.*list);
  }
  sys::append(home.seed, later.home.seed);
  sys::append(home.show, later.home.show);
  sys::append(home.json, later.home.json);
  sys::append(home.made, later.home.made);
  sys::append(home.relocated, later.home.relocated);

  if (later.network.offline.value) network.offline = later.network.offline;
  for (const auto list : {&Network::allow, &Network::deny, &Network::allow_private, &Network::quiet,
                          &Network::checked})
    sys::append(network.*list, later.network.*list);
  for (const auto& port : later.network.host_ports) {
    const auto same = [&](const auto& known) { return known.value == port.value; };
    if (std::ranges::none_of(network.host_ports, same)) network.host_ports.push_back(port);
  }
  sys::append(network.publish, later.network.publish);
  sys::append(network.rules, later.network.rules);
  sys::append(network.filters, later.network.filters);

  sys::append(env.pass, later.env.pass);
  sys::append(env.set, later.env.set);
  sys::append(env.paths, later.env.paths);
  sys::append(syscalls.allow, later.syscalls.allow);
  sys::append(syscalls.deny, later.syscalls.deny);
  for (const auto& [key, list] : later.hosts) sys::append(hosts[key], list);
}

const List<HostPattern>& Rules::hosts_of(std::string_view key) const {
  static const List<HostPattern> kNone;
  const auto found = hosts.find(key);
  return found == hosts.end() ? kNone : found->second;
}

}  // namespace jail::policy
