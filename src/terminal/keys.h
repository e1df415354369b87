// Encodes keys and pastes as a terminal would send them, and recognises keys and replies in a
// terminal's input. It runs in the supervisor and in the subcommand that attaches to a session. The
// keys are the user's, but a command can make the terminal send replies among them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "terminal/modes.h"

namespace jail::terminal {

/// What a terminal in these modes sends for a key such as "Enter", "Up", "C-c" or "S-Tab". Throws
/// sys::Error if there is no key of that name.
std::string encode_key(std::string_view name, const ModeTracker& modes);

/// What a terminal in these modes sends when `text` is pasted.
std::string encode_paste(std::string_view text, const ModeTracker& modes);

/// True for what a terminal sends in answer to a query.
bool is_reply(Token token);

/// Detects one control key, such as the detach key, in typed input, whichever keyboard protocol is
/// on.
class KeyWatch {
 public:
  /// `name` is a control key such as "C-\", or "none". Throws sys::Error for any other key.
  explicit KeyWatch(std::string_view name);

  /// Appends to `passed` the input that comes before the key. Returns true if the key was found.
  bool feed(std::string_view keys, std::string& passed);
  /// feed() holds back the start of an unfinished sequence. This stops waiting for the rest, and
  /// returns it.
  std::string take_pending() { return tokens_.take_pending(); }
  bool has_pending() const { return !tokens_.pending().empty(); }

 private:
  bool is_key(const Csi& csi) const;

  std::optional<char> letter_;
  Tokenizer tokens_;
  bool pasting_ = false;
};

}  // namespace jail::terminal
