// What a command prints, on its way to the user's terminal and to the screen model.
#include <algorithm>

#include "fuzz/fuzz.h"
#include "terminal/clipboard_filter.h"
#include "terminal/keys.h"
#include "terminal/overdraw.h"
#include "terminal/vterm_sanitizer.h"

namespace jail::fuzz::THIS_FILE {
namespace {

using terminal::Token;

std::pair<std::string, size_t> filtered(const Pieces& pieces) {
  terminal::ClipboardFilter filter;
  std::string shown;
  for (const auto piece : pieces) filter.feed(piece, shown);
  filter.finish(shown);
  return {shown, filter.dropped()};
}

/// A second opinion, which shares no code with the filter.
bool reaches_clipboard(std::string shown) {
  std::erase_if(shown, [](unsigned char c) {
    return c == 0x7f || (c < ' ' && !has("\a\030\032\033", std::string(1, static_cast<char>(c))));
  });
  for (const std::string opening : {"\033]", "\xc2\x9d", "\033]0"}) {
    for (const char* command : {"52;", "5522;", "1337;Copy"}) {
      if (has(shown, opening + command)) return true;
    }
  }
  return false;
}

bool clipboard(std::string_view input) {
  const auto whole = filtered({input});
  const auto& [shown, dropped] = whole;
  HOLDS(filtered(pieces_of(input)) == whole);
  HOLDS(!reaches_clipboard(shown));
  if (dropped == 0) HOLDS(input.starts_with(shown));
  return dropped > 0;
}

const Target kClipboard("clipboard", clipboard,
                        {"a\033]52;c;aGk=\ab\033]0;title\033\\", "\033\033]5522;x\033\\]52;c;?\a",
                         "\xe2\x9d\xa4\xc2\x9d"
                         "1337;Copy=:\xc2\x9c\033\n]052;\030"});

/// The control sequences. Where a piece of text ends may depend on the reads.
sys::Strings sequences_in(const Pieces& pieces, std::string_view whole) {
  terminal::Tokenizer tokenizer;
  sys::Strings sequences;
  std::string all;
  for (const auto piece : pieces) {
    tokenizer.feed(piece, [&](Token token) {
      all += token.bytes;
      if (token.kind != Token::Kind::text && token.kind != Token::Kind::junk)
        sequences.emplace_back(token.bytes);
    });
  }
  HOLDS(all + tokenizer.pending() == whole);
  return sequences;
}

void check_tamed(std::string_view input) {
  terminal::VtermSanitizer tamer;
  std::string tamed;
  terminal::Tokenizer().feed(input, [&](Token token) {
    tamed.clear();
    tamer.pass(token, tamed);
    terminal::Tokenizer().feed(tamed, [](Token passed) {
      HOLDS(passed.kind != Token::Kind::junk && passed.kind != Token::Kind::string);
      // libvterm has room for 16 numbers.
      if (passed.kind == Token::Kind::csi)
        HOLDS(std::ranges::count(passed.bytes, ';') + std::ranges::count(passed.bytes, ':') < 16);
    });
  });
}

/// The filter only leaves out, but for the moves that it writes in place of line ends.
void check_overdrawn(std::string_view input) {
  size_t passed = 0;
  terminal::OverdrawFilter filter({5, 10}, [&](Token token) { passed += token.bytes.size(); });
  terminal::Tokenizer().feed(input, [&](Token token) { filter.pass(token); });
  filter.flush();
  HOLDS(passed <= input.size() + 2 * std::ranges::count(input, '\n'));
}

bool terminal_output(std::string_view input) {
  HOLDS(sequences_in({input}, input) == sequences_in(pieces_of(input), input));
  check_tamed(input);
  check_overdrawn(input);
  terminal::ModeTracker whole;
  terminal::ModeTracker pieced;
  whole.feed(input);
  for (const auto piece : pieces_of(input)) pieced.feed(piece);
  const std::string reset = whole.reset_sequence();
  HOLDS(pieced.reset_sequence() == reset && pieced.screen_sequence() == whole.screen_sequence() &&
        pieced.input_sequence() == whole.input_sequence());
  whole.feed(reset);
  HOLDS(whole.reset_sequence().empty());
  return !reset.empty();
}

const Target kTerminalOutput(
    "terminal_output", terminal_output,
    {"\033[?1049;2004h\033[>1u\033[>4;2m\033[2 q\033=\033[1;9r\033[?25l\033[=5;1u\033[<u",
     "\033[H\033[1mold\r\n\xe2\x94\x80\033[?25l\033[1;1H\033[mnew\033[K",
     "\xc3\xa9\033[3b\033[38;2;1;2;3;4:3m\033P+q\033\\\033]0;t\a\0338\033(B\033c"});

std::pair<bool, std::string> watched(const Pieces& pieces) {
  terminal::KeyWatch watch("C-q");
  std::string passed;
  for (const auto piece : pieces) {
    if (watch.feed(piece, passed)) return {true, passed};
  }
  return {false, passed + watch.take_pending()};
}

bool terminal_input(std::string_view input) {
  const auto [found, passed] = watched({input});
  HOLDS(found ? input.starts_with(passed) : input == passed);
  HOLDS(watched(pieces_of(input)) == std::pair(found, passed));
  terminal::Tokenizer().feed(input, terminal::is_reply);

  terminal::ModeTracker modes;
  modes.feed("\033[?2004h");
  HOLDS(!watched({terminal::encode_paste(input, modes)}).first);
  attempt([&] { return terminal::encode_key(input, modes); });
  return found;
}

const Target kTerminalInput("terminal_input", terminal_input,
                            {"a\033[200~\x11\033[201~\033[113;5:1u", "\033[27;5;113~", "C-S-Tab"});

}  // namespace
}  // namespace jail::fuzz::THIS_FILE
