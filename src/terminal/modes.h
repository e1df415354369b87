// Tracks the terminal modes that the command has switched on. The supervisor and the subcommand
// that attaches to a session feed it the command's output, which is untrusted, so all that it keeps
// is bounded.
#pragma once

#include <array>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "terminal/tokenizer.h"

namespace jail::terminal {

/// Tracks the modes that a full-screen program switches on in its output: the alternate screen,
/// mouse reports, the keyboard protocol and so on. They can then be switched off if the program
/// crashes, and switched on in a terminal that attaches later.
class ModeTracker {
 public:
  void feed(std::string_view bytes);

  /// The sequences that undo what is still on; empty if nothing is.
  std::string reset_sequence() const;
  /// The sequences that select the same screen, main or alternate, in a fresh terminal, and push
  /// each screen's keyboard flags.
  std::string screen_sequence() const;
  /// The sequences for all other modes. They may move the cursor.
  std::string input_sequence() const;
  /// The start of a sequence that the program has not finished.
  const std::string& pending() const { return tokens_.pending(); }

  bool on_alternate_screen() const { return alternate_ != 0; }
  bool has_application_cursor() const { return changed_.contains(1); }
  bool has_bracketed_paste() const { return changed_.contains(2004); }
  /// The current flags of the kitty keyboard protocol.
  unsigned keyboard_flags() const;

 private:
  void follow(const Csi& csi);
  void set_mode(unsigned mode, bool on);
  void follow_keyboard(const Csi& csi);
  std::string push_keyboard(bool alternate) const;

  Tokenizer tokens_;
  std::set<unsigned> changed_;
  unsigned alternate_ = 0;  // The DEC mode that switched to the alternate screen, or 0.
  // The stacks of keyboard flags of the main and the alternate screen.
  std::array<std::vector<unsigned>, 2> keyboard_;
  unsigned other_keys_ = 0;
  unsigned cursor_style_ = 0;
  bool keypad_ = false;
  std::string margins_;
};

/// True for the DEC private modes that switch screens.
bool is_screen_mode(unsigned mode);

}  // namespace jail::terminal
