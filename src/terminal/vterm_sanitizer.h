// Rewrites the command's untrusted output before libvterm parses it. It runs in the confined screen
// process.
#pragma once

#include <string>

#include "terminal/tokenizer.h"

namespace jail::terminal {

/// A sequence that changes nothing that Screen keeps. It is sent for its side effect: after any
/// control sequence, libvterm moves a cursor that is outside the screen back into it.
constexpr const char* kClampCursor = "\033[?12l";

/// Reduces output to the subset that libvterm 0.1 handles. That version overruns its buffers on a
/// long list of parameters, loops for ever on a repeat (REP) with no character before it, and
/// prints the sequences that it does not know.
class VtermSanitizer {
 public:
  /// Appends to `out` what libvterm should get for `token`.
  void pass(Token token, std::string& out);

 private:
  void pass_text(std::string_view text, std::string& out);

  std::string last_character_;
};

}  // namespace jail::terminal
