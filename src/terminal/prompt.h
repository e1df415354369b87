// A full-screen question with numbered choices, which the supervisor shows over a running command.
// The question may quote the command's untrusted text, and is escaped. The command can also make
// the terminal send replies, which must never count as an answer.
#pragma once

#include <optional>
#include <string>

#include "sys/text.h"
#include "terminal/tokenizer.h"

namespace jail::terminal {

struct Question {
  std::string text;
  sys::Strings details;
  sys::Strings choices;  ///< At most nine.
};

/// The answer is one digit and Enter, alone on their line. A terminal's replies are escape
/// sequences, so no query of a command's can make the terminal send an answer.
class Prompt {
 public:
  explicit Prompt(Question question) : question_(std::move(question)) {}

  /// The bytes that draw the question from the top of the screen, whatever state the terminal is
  /// in.
  std::string paint() const;
  /// Starts to accept keys. What is typed before this was meant for the command, and is ignored.
  void arm() { armed_ = true; }
  bool is_armed() const { return armed_; }

  struct Effect {
    /// The index of the choice, or the number of choices for Ctrl-C.
    std::optional<size_t> choice;
    /// The terminal's replies to queries, which the command is still waiting for.
    std::string replies;
    bool typed = false;
  };
  Effect feed(std::string_view keys);

 private:
  void press(char key, Effect& effect);

  Question question_;
  Tokenizer tokens_;
  std::string line_;
  bool armed_ = false;
};

}  // namespace jail::terminal
