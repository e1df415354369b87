#include "terminal/overdraw.h"

#include <random>

#include "support/catch.h"

namespace jail::terminal::THIS_FILE {
namespace {

std::string passed_of(std::string_view output) {
  std::string passed;
  OverdrawFilter filter({5, 10}, [&](Token token) { passed += token.bytes; });
  Tokenizer().feed(output, [&](Token token) { filter.pass(token); });
  filter.flush();
  return passed;
}

std::string state_of(const Screen& screen) {
  return screen.text({.since = 0, .styled = true}) + screen.paint(Screen::Layer::main, 4) +
         screen.paint(Screen::Layer::cursor, 4);
}

// No accent follows text of another part: libvterm treats one that comes in a later write
// otherwise.
const std::vector<std::string> kDrawing = {
    "\033[H",     "\033[2H",   "\033[3;1H",   "\033[9H", "\033[2;4H", "\033[1;10H",
    "\033[K",     "\033[K",    "\033[2K",     "\033[m",  "\033[0;1m", "\033[31m",
    "\033[44m",   "\033[7m",   "\r\n",        "a",       "bc",        "defgh",
    "0123456789", "─────",     "漢",          "é",       "e\xcc\x81", "\033[2;4H\xcc\x81",
    "✓",          "\033[?25l", "\033[?2026h", "\033[H",  "\033[2H"};
const std::vector<std::string> kOthers = {
    "\033[2;3r", "\033[r",   "\033[1;4r",  "\033[?6h",    "\033[4h",   "\033[?7l",  "\033[?7h",
    "\033[2b",   "\0337",    "\0338",      "\033[?1049h", "\033[J",    "\033[1K",   "\033[?1049l",
    "\033M",     "\033[L",   "\033[P",     "\n",          "\r",        "\t",        "\b",
    "\033c",     "\033[!p",  "\033[6n",    "\xe2",        "\033[?69h", "\033[2;5s", "\033[1\"q",
    "\033[?2J",  "\033[20h", "\033[38;5m", "\033[?5h",    "\033[>4m",  "\033[A",    "\033[1;2;3H"};

}  // namespace

TEST_CASE("rows that are drawn over are left out, and their styles only if those are reset") {
  CHECK(passed_of("\033[Hold\033[K\033[2Hkept\033[Hnew\033[K") == "\033[2Hkept\033[Hnew\033[K");
  CHECK(passed_of("\033[H\033[1mold\033[H0123456789") == "\033[1m\033[H0123456789");
  CHECK(passed_of("\033[H\033[1ma\r\n\033[mb\033[H\033[Kc\r\n\033[Kd") ==
        "\033[m\033[H\033[Kc\033[2H\033[Kd");
  for (const std::string kept : {"\033[Hold\033[Hn", "\033[Hold\033[S\033[Hnew\033[K",
                                 "\033[Hwraps around\033[Hnew\033[K"}) {
    CHECK(passed_of(kept) == kept);
  }
}

TEST_CASE("leaving out what is drawn over changes nothing that can be read from the screen") {
  std::mt19937 random(1);
  for (int round = 0; round < 1500; ++round) {
    Screen lazy({4, 10});
    Screen eager({4, 10});
    std::string output;
    for (int step = 0; step < 80; ++step) {
      const auto& parts = random() % 12 == 0 ? kOthers : kDrawing;
      const std::string& part = parts[random() % parts.size()];
      output += part;
      // A screen that is read draws all that it holds, so this one leaves nothing out.
      if (lazy.feed(part) != eager.feed(part)) FAIL("the answers differ");
      eager.paint(Screen::Layer::cursor, 4);
      if (random() % 200 != 0) continue;
      const Size size = Size::fitting(3 + step % 3, 9 + step % 4);
      lazy.resize(size);
      eager.resize(size);
    }
    CAPTURE(output);
    REQUIRE(state_of(lazy) == state_of(eager));
  }
}

}  // namespace jail::terminal::THIS_FILE
