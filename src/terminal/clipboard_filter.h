// Keeps the command from reading or setting the user's clipboard through the terminal. The
// supervisor passes the command's output through it. That output is untrusted, and may try to
// disguise a sequence.
#pragma once

#include <string>
#include <string_view>

namespace jail::terminal {

/// Passes terminal output on byte for byte, except for the sequences that read or set the
/// clipboard: OSC 52, kitty's OSC 5522 and iTerm2's OSC 1337 Copy. A sequence may be split anywhere
/// between calls.
class ClipboardFilter {
 public:
  /// Appends to `out` what may be shown. Up to a few dozen bytes are held back until it is clear
  /// whether they start a clipboard sequence.
  void feed(std::string_view bytes, std::string& out);
  /// At the end of output: appends what is held, if it cannot open a clipboard sequence.
  void finish(std::string& out);
  size_t dropped() const { return dropped_; }

 private:
  enum class State { text, lead_byte, escape, command, dropping, dropping_escape };

  void step(unsigned char byte, std::string& out);
  void step_text(unsigned char byte, std::string& out);
  void step_command(unsigned char byte, std::string& out);
  void step_dropping(unsigned char byte, std::string& out);
  void release(std::string& out);
  void drop(std::string& out);

  State state_ = State::text;
  std::string held_;
  std::string command_;    // The OSC's text so far, as a terminal would read it.
  int continuations_ = 0;  // Bytes still due in the current UTF-8 character.
  // The bytes that were last passed on are the unfinished start of a sequence.
  bool left_open_ = false;
  size_t dropped_ = 0;
};

}  // namespace jail::terminal
