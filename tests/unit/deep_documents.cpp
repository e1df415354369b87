// Inputs that are too long for the fuzzers to come upon.
#include <nlohmann/json.hpp>

#include "features/toolchains/registry_formats.h"
#include "host/document.h"
#include "support/catch.h"
#include "sys/codec.h"
#include "sys/error.h"

namespace jail::test::THIS_FILE {
namespace {

std::string many_of(const std::string& piece, size_t count) {
  std::string text;
  while (count-- > 0) text += piece;
  return text;
}

}  // namespace

TEST_CASE("a TOML key of very many parts is refused, whatever comes before it") {
  const std::string before = GENERATE("", "# \"'\n", "s = '\\'\n", "s = \"\\\"'#\"\n", "s = ''\n",
                                      "s = \"\"\"\n'\\\"\"\"\"\"\"\n", "s = '''\"''''\n");
  const std::string part = GENERATE("a.", "'=,'.", "\"#\" . ");
  CAPTURE(before, part);
  CHECK(policy::parse_toml(before + many_of(part, 15) + "z = 1.5", "p").items.back().items.size() ==
        1);
  const std::string key = many_of(part, 100'000) + "z";
  for (const auto& line : {key + " = 1", "[" + key + "]", "t = [{" + key + " = 1}]"})
    CHECK_THROWS_WITH(policy::parse_toml(before + line, "p"), has("more than 16 parts"));
}

TEST_CASE("dots in TOML's strings, comments and numbers are not counted") {
  const std::string dots(100, '.');
  const std::string text = "a = '" + dots + "' # " + dots + "\nb = [" + many_of("1.5,", 100) + "]";
  CHECK(policy::parse_toml(text, "p").items.size() == 2);
}

TEST_CASE("deep TOML settings are either refused or printed so that they can be read again") {
  const auto nested = [](size_t tables) {
    return "[h]\n" + many_of("a.b.c.d = {", tables) + "z = 1" + many_of("}", tables);
  };
  const auto document = host::parse_document("a.toml", nested(GENERATE(3, 4, 49)));
  REQUIRE(document.is_object());
  CHECK(host::parse_document("a.toml", host::print_document("a.toml", document)) == document);
  CHECK_THROWS_WITH(policy::parse_toml(nested(50), "p"), has("more than 200 deep"));
}

TEST_CASE("JSON is cut off at the greatest depth, and a long list beside that is read whole") {
  const std::string deep = many_of("[\n", 100'000) + "1" + many_of("]", 100'000);
  const std::string text = "{deep: " + deep + ", long: [" + many_of("{},", 200'000) + "]}";
  const auto document = host::parse_loose_json(text);
  CHECK(document.at("deep").dump() == many_of("[", 199) + many_of("]", 199));
  CHECK(document.at("long").size() == 200'000);
  CHECK(host::why_invalid("a.json", "[" + deep + " 1]") == "is not valid JSON at line 100001");
}

TEST_CASE("very long text is replaced in, and compared with known words") {
  CHECK(sys::replace_all(many_of("ab", 500'000), "a", "aa") == many_of("aab", 500'000));
  CHECK(sys::nearest(std::string(1'000'000, 'a'), sys::Strings(1000, "allow_private")).empty());
  CHECK(sys::nearest("allowed", {"deny", "allow"}) == "allow");
}

TEST_CASE("a TOML header that starts with no key is refused") {
  CHECK_THROWS_AS(policy::parse_toml("[=]", "p"), sys::Error);
}

TEST_CASE("a package manager's file that is nested without end counts as broken") {
  const auto parse = [](const std::string& text) {
    return toolchains::parse_config(toolchains::ConfigFormat::xml, text).items.size();
  };
  CHECK(parse("\xef\xbb\xbf" + many_of("<a>", 50) + many_of("</a>", 50)) == 1);
  CHECK(parse(many_of("<a>", 200'000) + many_of("</a>", 200'000)) == 0);
  CHECK(parse(many_of("\xef\xbb\xbf", 200'000)) == 0);
}

}  // namespace jail::test::THIS_FILE
