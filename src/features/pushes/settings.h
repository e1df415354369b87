// The keys git.push and git.forge, and the sets of rules that they add up to. The supervisor runs
// this while it loads profiles, which may come from an untrusted project.
#pragma once

#include <span>
#include <vector>

#include "features/pushes/rules.h"
#include "policy/key_table.h"
#include "policy/keys.h"

namespace jail::pushes {

/// One [[git.forge]] table.
struct Forge {
  std::vector<policy::HostPattern> hosts;
  std::vector<policy::HostPattern> api_hosts;
  std::vector<policy::Scope> writes;
  sys::Strings mutations;
};

struct HostRule {
  policy::Endpoint host;  ///< Port 0 stands for every port.
  PushRule rule;
  std::string layer;  ///< Equal for the rules that one text of one file holds.
};

struct Pushes {
  policy::List<HostRule> rules;
  policy::List<Forge> forges;
  /// Gives another jail, such as a service's, the same rules.
  std::vector<policy::Item> items;
};

std::span<const policy::Key> keys();

std::vector<RuleSet> rule_sets(const policy::Policy& policy);
bool serves_git(const Forge& forge, const policy::Host& host);

}  // namespace jail::pushes
