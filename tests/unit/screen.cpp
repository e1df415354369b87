#include "terminal/screen.h"

#include <random>

#include "features/sessions/text_pattern.h"
#include "support/catch.h"
#include "terminal/keys.h"

namespace jail::terminal::THIS_FILE {
namespace {

using test::has;
using Layer = Screen::Layer;

std::string shown(std::string_view output, Excerpt excerpt = {}) {
  Screen screen({5, 20});
  for (const char byte : output) screen.feed({&byte, 1});
  return screen.text(excerpt);
}

std::string noise(std::mt19937& random, int pieces) {
  const std::vector<std::string> parts = {
      "\033[", "\033[",    "\033]",    "\033\\",      "\033", "\a",    ";",    ":",  "?",
      "1",     "2",        "38",       "99999999999", "1049", "h",     "l",    "m",  "b",
      "r",     "H",        "L",        "M",           "P",    "@",     "J",    "K",  "S",
      "T",     "X",        "c",        "8",           "x",    "text ", "\r\n", "\t", "\b",
      "漢",    "\xcc\x81", "\xc2\x9b", "\xe2",        "\030"};
  std::string bytes;
  while (pieces-- > 0) bytes += parts[random() % parts.size()];
  return bytes;
}

}  // namespace

TEST_CASE("the screen follows output, however it is split") {
  CHECK(shown("one\r\ntwo\033[A!é漢") == "one!é漢\ntwo\n");
  CHECK(shown("a\033_Gimage\033\\\033]0;title\ab\033[3b") == "abbbb\n");
  CHECK(shown("one\r\ntwo \033[s10%\033[u20%") == "one\ntwo 20%\n");
  CHECK(shown("main\033[?25;1049h\033[Hother") == "other\n");
  CHECK(shown("main\033[?1049hother\033[?1049l") == "main\n");
  CHECK(shown("1\r\n2\r\n3\r\n4\r\n5\r\n6\033[3J", {.since = 0}) == "2\n3\n4\n5\n6\n");
  CHECK(shown("\033[2;38;2;1;2;3;48:5:200ma\033[22;39;49;91mb", {.styled = true}) ==
        "\033[0;2;38;2;1;2;3;48;5;200ma\033[0;91mb\033[0m\n");
  CHECK(shown("\033[" + std::string(300, ';') + "H\033[bfine") == "fine\n");
}

TEST_CASE("a screen that shrinks keeps the cursor's row") {
  Screen screen({5, 20});
  screen.feed("1\r\n2\r\n3\r\n4\r\n");
  screen.resize({3, 10});
  screen.feed("5");
  CHECK(screen.text({}) == "3\n4\n5\n");
  CHECK(screen.text({.since = 0}) == "1\n2\n3\n4\n5\n");
}

TEST_CASE("a painted screen equals the one that it was painted from") {
  Screen first({5, 20});
  first.feed(
      "1\r\n2\r\n3\r\n4\r\n5\r\n\033[1;44m6 "
      "漢\033[K\033[m\r\n12345678901234567890\033[2;3H\033[31m");
  Screen second({5, 20});
  second.feed("old");
  for (const Layer layer : {Layer::scrollback, Layer::main, Layer::cursor})
    second.feed(first.paint(layer, 5));
  for (Screen* screen : {&first, &second}) screen->feed("next");
  CHECK(second.text({.since = 0, .styled = true}) == first.text({.since = 0, .styled = true}));
}

TEST_CASE("the tokenizer finds the same sequences in one piece as in single bytes") {
  const auto sequences = [](std::string_view bytes, size_t piece) {
    std::vector<std::pair<Token::Kind, std::string>> found;
    Tokenizer tokens;
    for (size_t at = 0; at < bytes.size(); at += piece) {
      tokens.feed(bytes.substr(at, piece), [&](Token token) {
        // A broken character is junk only where a read ends within it.
        const bool is_text = token.kind == Token::Kind::text || (token.bytes[0] & 0x80) != 0;
        if (!is_text) found.emplace_back(token.kind, token.bytes);
      });
    }
    return found;
  };
  std::mt19937 random(1);
  for (size_t digits = 4080; digits < 4110; ++digits) {
    const std::string bytes = noise(random, 1000) + "\033[" + std::string(digits, '1') + "m";
    REQUIRE(sequences(bytes, bytes.size()) == sequences(bytes, 1));
  }
}

TEST_CASE("modes that are set amid much drawing are tracked as if it came in single bytes") {
  const std::vector<std::string> settings = {
      "\033[?1049h", "\033[?1049l", "\033[2;9r", "\033[r", "\033[3 q",  "\033[ q",      "\033[>1u",
      "\033[<u",     "\033=",       "\033>",     "\033c",  "\033[?25l", "\033]0;title", "\033["};
  std::mt19937 random(1);
  ModeTracker whole;
  ModeTracker pieced;
  const auto state = [](const ModeTracker& modes) {
    return modes.screen_sequence() + modes.input_sequence() + modes.pending();
  };
  for (int round = 0; round < 1500; ++round) {
    std::string bytes;
    while (bytes.size() < 1100) bytes += "\033[1;31m" + std::string(random() % 20, 'x');
    bytes.insert(random() % bytes.size(), settings[random() % settings.size()]);
    whole.feed(bytes);
    for (const char byte : bytes) pieced.feed({&byte, 1});
    REQUIRE(state(whole) == state(pieced));
  }
}

TEST_CASE("any output keeps its bytes through the tokenizer, and stays text on the screen") {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    Screen screen({5, 20});
    Tokenizer tokens;
    std::string fed;
    std::string passed;
    for (int piece = 0; piece < 5; ++piece) {
      const std::string bytes = noise(random, 100);
      fed += bytes;
      tokens.feed(bytes, [&](Token token) { passed += token.bytes; });
      screen.feed(bytes);
      screen.resize(Size::fitting(static_cast<int>(random() % 9), static_cast<int>(random() % 30)));
    }
    REQUIRE(passed + tokens.pending() == fed);
    REQUIRE_THAT(screen.text({.since = 0}), !has("\033") && !has("\xc2\x9b"));
  }
}

TEST_CASE("a pattern's escape for a digit works within a set and outside one") {
  const auto found = [](const std::string& expression) {
    return sessions::TextPattern(expression).find("on [7] v1.25\nnext").value_or("nothing");
  };
  CHECK(found(R"(v[\d.]+\nn)") == "v1.25\nn");
  CHECK(found(R"(v[[:punct:]\d]+)") == "v1.25");
  CHECK(found(R"([]\d]+)") == "7]");
  CHECK(found(R"(\[\d\])") == "[7]");
  CHECK(found(R"([v\]\d)") == "v1");
  CHECK(found(R"([^\d]+)") == "on [");
}

TEST_CASE("the detach key is found when split, and not in its release or with other modifiers") {
  KeyWatch watch("C-\\");
  std::string passed;
  CHECK_FALSE(watch.feed("a\033[92;5:3u\033[92;7u\033[92u\033[9", passed));
  CHECK(watch.feed("2;5ub", passed));
  CHECK(passed == "a\033[92;5:3u\033[92;7u\033[92u");
  CHECK_THROWS(KeyWatch("Enter"));
}

}  // namespace jail::terminal::THIS_FILE
