#include "terminal/clipboard_filter.h"

#include <random>

#include "support/catch.h"

namespace jail::test::THIS_FILE {
namespace {

std::string filtered(std::string_view input, size_t piece) {
  terminal::ClipboardFilter filter;
  std::string out;
  for (size_t at = 0; at < input.size(); at += piece) filter.feed(input.substr(at, piece), out);
  filter.finish(out);
  return out;
}

}  // namespace

TEST_CASE("every spelling of a clipboard request is dropped, however it is split") {
  using namespace std::string_literals;
  const size_t piece = GENERATE(1, 2, 3, 1000);
  for (const std::string& request :
       {"\033]52;c;aGk=\a"s, "\033]52;c;?\033\\"s, "\033]0052;c;aGk=\a"s, "\033\0]5\n2;c;aGk=\a"s,
        "\xc2\x9d"
        "52;c;aGk=\xc2\x9c"s,
        "\x9d"
        "52;c;aGk=\x9c"s,
        "\033]5522;type=read\033\\"s, "\033]1337;Copy=:aGk=\a"s,
        "\033]" + std::string(200, '0') + "52;c;aGk=\a"}) {
    CAPTURE(request);
    CHECK(filtered("a" + request + "b", piece) == "ab");
  }
  CHECK(filtered("\033]52;c;aGk=\033[1mb", piece) == "\033[1mb");
  CHECK_THAT(filtered("\033Ptmux;\033\033]52;c;aGk=\a\033\\", piece), !has("52"));
}

TEST_CASE("all other output passes unchanged") {
  const size_t piece = GENERATE(1, 2, 1000);
  for (const std::string text :
       {"\033]0;52;\a", "\033]5;0;red\a", "\033]133;A\033\\", "\033]1337;File=x\a", "\033]104\a",
        "”52; ©", "\033\033\033[52;1H", "\xff\xc2", "\033"}) {
    CHECK(filtered(text, piece) == text);
  }
}

TEST_CASE("long runs of output are filtered as single bytes are") {
  const char* const parts[] = {"\033", "[",    "]",    "52;",  "\a",   "plain text", "x",
                               "\xc2", "\x9d", "\xe2", "\x80", "\xf0", "”",          "\033]52;x\a"};
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    std::string input;
    for (int i = 0; i < 12; ++i) input += parts[random() % std::size(parts)];
    CAPTURE(input);
    REQUIRE(filtered(input, input.size()) == filtered(input, 1));
  }
}

TEST_CASE("dropping one request never joins the rest into another") {
  const char* const parts[] = {"\033",        "]",    "5",    "2",      ";", "\a",
                               "\033]52;x\a", "\xc2", "\x9d", "\033\\", "0", "\xe2"};
  std::mt19937 random(1);
  for (int round = 0; round < 20000; ++round) {
    std::string input;
    for (int i = 0; i < 8; ++i) input += parts[random() % std::size(parts)];
    const std::string once = filtered(input, 1 + random() % 4);
    terminal::ClipboardFilter second;
    std::string unused;
    second.feed(once, unused);
    CAPTURE(input);
    REQUIRE(second.dropped() == 0);
  }
}

}  // namespace jail::test::THIS_FILE
