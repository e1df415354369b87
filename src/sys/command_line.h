// Writes a command as the user would type it, in any process. The words need not be trusted.
#pragma once

#include "sys/text.h"

namespace jail::sys {

/// A POSIX shell splits the result into `words` again.
inline std::string command_line(Strings words) {
  for (auto& word : words) word = shell_quote(word);
  return join(words, " ");
}

}  // namespace jail::sys
