#pragma once

#include <string>

#include "terminal/tokenizer.h"

namespace jail::terminal {

/// Changes nothing that is kept, but after any control sequence libvterm brings a stray cursor
/// back.
constexpr const char* kClampCursor = "\033[?12l";

/// Rewrites output into the part of it that libvterm 0.1 handles: that version overruns its
/// buffers on a long list of parameters, loops on a repeat of nothing, and prints what it does
/// not know.
class VtermSanitizer {
 public:
  /// Appends to `out` what libvterm should get for `token`.
  void pass(Token token, std::string& out);

 private:
  void pass_text(std::string_view text, std::string& out);

  std::string last_character_;
};

}  // namespace jail::terminal
