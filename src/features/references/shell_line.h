// Splits a line for a shell into its commands and words, far enough to find the paths in it. It
// runs nothing. The process that makes the plan calls it, on text that may come from an untrusted
// project. The time taken is linear in the line's length.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sys/text.h"

namespace jail::references {

/// A text as it reads on the user's machine and in the jail. The two differ where a variable or a
/// folder does.
struct Word {
  std::string host;
  std::string inside;
  sys::Strings variables;  ///< Those of the user's environment that went into it.
  bool is_known = true;    ///< False if a part of it is only known when the line runs.

  static Word plain(const std::string& text) { return {text, text}; }
};
using Words = std::vector<Word>;

/// A variable's value, or nothing if it is not set.
using Lookup = std::function<std::optional<Word>(const std::string& name)>;

/// Each simple command of `line`, those in $(...) included, without its assignments and the files
/// that it redirects output to. "~", $NAME, ${NAME} and ${NAME:-DEFAULT} are expanded.
std::vector<Words> commands_in(std::string_view line, const Lookup& lookup);

/// `text` as one word: it is expanded in the same way, and quotes and spaces are ordinary.
Word expand_word(std::string_view text, const Lookup& lookup);

}  // namespace jail::references
