#include "support/catch.h"
#include "support/world.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/text.h"

namespace jail::test::THIS_FILE {
namespace {

std::string checked_in(const std::string& name) {
  return sys::read_file(sys::format("{}/{}", kSourceDir, name)).value_or("");
}

std::string quoted_part(const std::string& line) { return line.substr(line.find('"')); }

}  // namespace

TEST_CASE("each promise of the threat model names tests, and each of them exists") {
  const sys::Strings lines = sys::split(checked_in("docs/threat-model.md"), '\n');
  size_t promises = 0;
  for (size_t i = 0; i < lines.size(); ++i) {
    const std::string& line = lines[i];
    CAPTURE(line);
    if (line.starts_with("- **")) {
      ++promises;
      CHECK(lines.at(i + 1).starts_with("  - `"));
    } else if (line.starts_with("  - ")) {
      const std::string file = "tests/e2e/" + sys::split(line, '`').at(1) + ".cpp";
      CHECK(checked_in(file).find(quoted_part(line)) != std::string::npos);
    }
  }
  CHECK(promises > 0);
}

TEST_CASE("each deliberate break is to be caught by a test that the threat model names") {
  const std::string page = checked_in("docs/threat-model.md");
  size_t breaks = 0;
  for (const auto& line : sys::split(checked_in("tests/mutations.toml"), '\n')) {
    if (!line.starts_with("test = ")) continue;
    CAPTURE(line);
    ++breaks;
    CHECK(page.find(quoted_part(line)) != std::string::npos);
  }
  CHECK(breaks > 0);
}

}  // namespace jail::test::THIS_FILE
