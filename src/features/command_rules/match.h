// Finds the rule for a program that is about to start. It runs in the supervisor. The names and
// arguments are the command's, and are not trusted.
#pragma once

#include <optional>

#include "features/command_rules/settings.h"

namespace jail::command_rules {

struct Match {
  const policy::Sourced<Rule>* rule;
  sys::Strings arguments;  ///< Those that follow the program or script that the rule names.
};

/// `paths` lead to the program, which may be known by any of their last names, or by that of
/// argv[0]. A rule that denies comes before one that asks.
std::optional<Match> find_match(const CommandRules& settings, const sys::Strings& paths,
                                const sys::Strings& argv);

}  // namespace jail::command_rules
