// The profile key command.rule. The supervisor runs this while it loads profiles, which may come
// from an untrusted project.
#pragma once

#include "policy/key_table.h"
#include "policy/keys.h"

namespace jail::command_rules {

struct Rule {
  sys::Strings match;  ///< The program's name, then words.
  bool asks = false;   ///< Else it denies.
};

struct CommandRules {
  policy::List<Rule> rules;
  /// Gives another jail, such as a service's, the same rules.
  std::vector<policy::Item> items;
};

std::span<const policy::Key> keys();

}  // namespace jail::command_rules
