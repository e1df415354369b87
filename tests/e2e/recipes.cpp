#include "support/catch.h"
#include "support/scene.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

/// The content of each block of the page that is fenced as `language`.
Strings blocks_of(const std::string& page, const std::string& language) {
  Strings blocks;
  bool inside = false;
  for (const auto& line : sys::split(page, '\n')) {
    if (line.starts_with("```")) {
      inside = line == "```" + language;
      if (inside) blocks.emplace_back();
    } else if (inside) {
      blocks.back() += line + "\n";
    }
  }
  return blocks;
}

TEST_CASE_METHOD(Scene, "every profile in the recipes is valid", "[docs]") {
  const std::string page = GENERATE("recipes.md", "login.md");
  const Strings blocks = blocks_of(read(sys::format("{}/docs/{}", kSourceDir, page)), "toml");
  REQUIRE_FALSE(blocks.empty());
  for (const auto& block : blocks) {
    CAPTURE(page, block);
    CHECK(jail({"profiles", "check", write("~/recipe.toml", block)}));
  }
  CHECK_FALSE(jail({"profiles", "check", write("~/recipe.toml", blocks[0] + "no_such_key = 1\n")}));
}

TEST_CASE_METHOD(Scene, "every option in the recipes exists", "[docs]") {
  const std::string help = jail({"run", "--help"}).out;
  size_t options = 0;
  for (const auto& block : blocks_of(read(sys::format("{}/docs/recipes.md", kSourceDir)), "sh")) {
    for (const auto& line : sys::split(block, '\n')) {
      if (!line.starts_with("jail ")) continue;
      for (const auto& word : sys::split(line, ' ')) {
        if (word == "--") break;
        if (!word.starts_with("--")) continue;
        CHECK_THAT(help, has(word + " "));
        ++options;
      }
    }
  }
  CHECK(options > 0);
}

}  // namespace
}  // namespace jail::test::THIS_FILE
