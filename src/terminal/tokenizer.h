// Splits a terminal's input or output into text and escape sequences. The supervisor, the screen
// process and subcommands that show a session's output use it. The bytes are untrusted, so a
// sequence's length is bounded.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace jail::terminal {

/// One piece of a terminal's input or output.
struct Token {
  enum class Kind {
    text,    ///< Whole characters, which may be control characters other than ESC.
    escape,  ///< ESC, intermediates and a final byte.
    csi,
    string,  ///< OSC, DCS, APC, PM or SOS, with its terminator.
    junk,    ///< Part of a sequence that was broken off or is too long.
  };

  Kind kind;
  std::string_view bytes;
};

/// The parts of a CSI control sequence.
struct Csi {
  explicit Csi(std::string_view bytes);

  /// The number that parameter `index` starts with.
  unsigned number(size_t index, unsigned otherwise = 0) const;

  char marker = 0;  ///< One of < = > ?, or 0.
  std::vector<std::string_view> parameters;
  std::string_view intermediates;
  char final_byte;
};

/// Splits a stream into tokens, wherever its reads happen to end. Every byte is in exactly one
/// token.
class Tokenizer {
 public:
  using Sink = std::function<void(Token)>;

  void feed(std::string_view bytes, const Sink& sink);
  /// The start of a sequence or a character whose end has not come.
  const std::string& pending() const { return pending_; }
  /// Stops waiting for that end and returns the pending bytes. A lone ESC needs this, as it may be
  /// the Escape key.
  std::string take_pending();

 private:
  enum class State { text, character, escape, csi, string, string_escape };

  size_t take_text(std::string_view bytes, const Sink& sink);
  bool step(unsigned char byte, const Sink& sink);
  bool step_escape(unsigned char byte, const Sink& sink);
  void emit(Token::Kind kind, const Sink& sink);

  State state_ = State::text;
  std::string pending_;
  bool overlong_ = false;
};

}  // namespace jail::terminal
