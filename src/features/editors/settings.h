// The keys under [editor], which describe how an agent talks to an editor. The process that makes
// the plan reads them. They come from the merged policy, and are trusted.
#pragma once

#include <span>

#include "plan/plan.h"
#include "policy/key_table.h"

namespace jail::editors {

struct Editor {
  policy::Sourced<bool> acp;
  policy::List<std::string> acp_words;

  policy::Sourced<bool> ide{true};
  policy::Sourced<std::string> ide_locks;
  policy::Sourced<std::string> ide_header;
  policy::Sourced<std::string> ide_port_variable;
  policy::List<std::string> ide_words;

  policy::List<std::string> background_words;
};

std::span<const policy::Key> keys();

/// Finds the first word of `argv` that one of `patterns` matches, among the options, the program's
/// name and its subcommand. Returns that word, with the pattern's origin.
std::optional<policy::Sourced<std::string>> find_word(const policy::List<std::string>& patterns,
                                                      const sys::Strings& argv);

}  // namespace jail::editors
