#include "terminal/prompt.h"

#include "sys/format.h"
#include "terminal/keys.h"

namespace jail::terminal {
namespace {

constexpr size_t kMaxLineSize = 40;
constexpr char kInterrupt = '\003';
// Selects the plain style and ASCII, leaves insert mode, and clears the screen. It also ends
// synchronised output, whatever the mode tracker has seen, or the command could keep its own screen
// in view.
constexpr const char* kBlank = "\033[?2026l\033[0m\033(B\017\033[4l\033[H\033[2J";

}  // namespace

std::string Prompt::paint() const {
  std::string out =
      sys::format("{}\r\n\033[1mjail: {}\033[0m\r\n", kBlank, sys::printable(question_.text));
  for (const auto& detail : question_.details) out += "      " + sys::printable(detail) + "\r\n";
  for (size_t i = 0; i < question_.choices.size(); ++i)
    out += sys::format("\r\n  {}  {}", i + 1, question_.choices[i]);
  return out + "\r\n\r\n" + (armed_ ? "Type a number, then Enter: " + line_ : "");
}

Prompt::Effect Prompt::feed(std::string_view keys) {
  Effect effect;
  tokens_.feed(keys, [&](Token token) {
    if (is_reply(token)) effect.replies += token.bytes;
    if (token.kind != Token::Kind::text) return;
    effect.typed = true;
    for (const char key : token.bytes) {
      if (armed_ && !effect.choice) press(key, effect);
    }
  });
  return effect;
}

void Prompt::press(char key, Effect& effect) {
  const size_t count = question_.choices.size();
  if (key == kInterrupt) {
    effect.choice = count;
  } else if (key == '\r') {
    if (line_.size() == 1 && line_[0] >= '1' && static_cast<size_t>(line_[0] - '1') < count)
      effect.choice = line_[0] - '1';
    line_.clear();
  } else if (key == '\177' || key == '\b') {
    if (!line_.empty()) line_.pop_back();
  } else if (line_.size() < kMaxLineSize) {
    line_ += key >= ' ' && key <= '~' ? key : '?';
  }
}

}  // namespace jail::terminal
