#include "policy/key_docs.h"
#include "policy/keys.h"
#include "support/catch.h"
#include "support/scene.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

std::string source(const std::string& name) {
  return sys::read_file(sys::format("{}/{}", kSourceDir, name)).value();
}

TEST_CASE("jail-profile(5) has every key") {
  const std::string manual = source("man/jail-profile.5.scd");
  for (const auto& key : policy::known_keys()) {
    CAPTURE(key);
    const bool is_table = manual.find("*" + key + ".") != std::string::npos;
    CHECK((is_table || manual.find("*" + key + "*") != std::string::npos));
  }
}

TEST_CASE("jail-profile(5) has the list of keys that the key tables give") {
  const std::string manual = source("man/jail-profile.5.scd");
  const bool is_current = manual == policy::with_key_list(manual);
  INFO("regenerate it with: cmake --build build --target key-docs");
  CHECK(is_current);
}

TEST_CASE("jail-profile(5) says which values an untrusted project may set") {
  const std::string manual = source("man/jail-profile.5.scd");
  const auto lists = [&](const std::string& heading, const std::string& key) {
    const size_t start = manual.find("\n" + heading + "\n\t");
    REQUIRE(start != std::string::npos);
    return manual.find("*" + key + "*", start) < manual.find("\n\n", start);
  };
  CHECK(lists("Any value", "network.deny"));
  CHECK(lists("The value false", "terminal.clipboard"));
  CHECK(lists("Anything stricter than the earlier layers", "isolation"));
  CHECK(lists("Anything stricter than the earlier layers", "limits.memory"));
  CHECK_FALSE(lists("Any value", "network.allow"));
}

TEST_CASE_METHOD(Scene, "jail(1) has every subcommand with its options") {
  const std::string manual = source("man/jail.1.scd");
  size_t subcommands = 0;
  for (const auto& line : sys::split(jail({"__complete", ""}).out, '\n')) {
    if (line.find('\t') == std::string::npos) continue;
    const std::string name = line.substr(0, line.find('\t'));
    ++subcommands;
    for (const auto& row : sys::split(jail({"__complete", name, "--"}).out + name + "\t", '\n')) {
      const std::string word = row.substr(0, row.find('\t'));
      CAPTURE(name, word);
      if (word != row) CHECK(manual.find("*" + word + "*") != std::string::npos);
    }
  }
  CHECK(subcommands > 0);
}

}  // namespace
}  // namespace jail::test::THIS_FILE
