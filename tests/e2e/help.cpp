#include <nlohmann/json.hpp>

#include "support/catch.h"
#include "support/scene.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

TEST_CASE_METHOD(Scene, "--help fits a screen, and names every subcommand") {
  const Result help = jail({"--help"});
  REQUIRE(help);
  CHECK(std::ranges::count(help.out, '\n') < 24);  // The prompt takes a line too.
  for (const auto& line : sys::split(help.out, '\n')) CHECK(line.size() < 80);
  CHECK(jail({"--draft", "-h"}).out == help.out);

  const std::string full = jail({"run", "--help"}).out;
  CHECK_THAT(help.out, has("jail run --help"));
  std::string spaced = help.out;
  std::ranges::replace_if(
      spaced, [](char c) { return c == ',' || c == '\n'; }, ' ');
  const Strings words = sys::split(spaced, ' ');
  for (const auto& word : words) {
    if (word.starts_with('-') && word != "--help") CHECK_THAT(full, has(word));
  }
  size_t subcommands = 0;
  for (const auto& line : sys::split(jail({"__complete", ""}).out, '\n')) {
    if (line.find('\t') == std::string::npos) continue;
    const std::string name = line.substr(0, line.find('\t'));
    CAPTURE(name);
    CHECK(sys::contains(words, name));
    CHECK_THAT(full, has("\n  " + name + " "));
    ++subcommands;
  }
  CHECK(subcommands > 30);
}

TEST_CASE_METHOD(Scene, "--help after a subcommand or a command is theirs") {
  CHECK_THAT(jail({"-C", ".", "explain", "--help"}).out, has("Usage: jail explain"));
  CHECK_THAT(jail({"--help", "explain"}).out, has("Usage: jail explain"));
  CHECK_THAT(jail({"--offline", "cat", "--help"}).out, has("Usage: cat"));
  CHECK(jail({"--hide", "--help", "echo", "ran"}).out == "ran\n");
}

TEST_CASE_METHOD(Scene, "an agent that is not installed comes with a way to get it") {
  env["PATH"] = mkdir("~/empty");
  size_t agents = 0;
  for (const auto& profile : nlohmann::json::parse(jail({"profiles", "--json"}).out)) {
    if (profile["commands"].empty()) continue;
    const std::string name = profile["commands"][0];
    CAPTURE(name);
    const Result missing = jail({name});
    CHECK(missing.code == 127);
    CHECK_THAT(missing.err, has(name + ": command not found\n      install it outside the jail: "));
    ++agents;
  }
  CHECK(agents >= 12);
  CHECK_THAT(jail({"claude"}).err, has("npm install -g @anthropic-ai/claude-code\n"));
  CHECK_THAT(jail({"-p", "claude", "other"}).err, has("command not found") && !has("npm"));

  write(".jail.toml", "[command]\ninstall = 'the project says so'\n");
  CHECK_THAT(jail({"-q", "claude"}).err, has("npm install") && !has("says so"));
}

}  // namespace
}  // namespace jail::test::THIS_FILE
