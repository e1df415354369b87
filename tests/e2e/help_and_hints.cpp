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

TEST_CASE_METHOD(Scene, "the hint for an agent's own background mode keeps jail's options") {
  CHECK_THAT(jail({"--draft", "--hide", "a b", "claude", "--bg", "", "fix it"}).err,
             has("jail --detach --draft --hide 'a b' claude '' 'fix it'\n"));
  const Result detached = jail({"--detach", "claude", "--bg"});
  CHECK(detached.code == 125);
  CHECK_THAT(detached.err, has("leave that option out"));
}

TEST_CASE_METHOD(Scene, "jail why names the rules for pushes, and what they refuse") {
  const std::string hosts = "network.allow = ['github.com', 'github.com:22', 'api.github.com']\n";
  const std::string open = write("~/open.toml", hosts);
  const std::string ruled =
      write("~/ruled.toml",
            hosts + "[[git.push]]\nhost = 'github.com'\nrefs = ['refs/heads/agent/**']\n");
  const Result plain = jail({"why", "-p", ruled, "github.com"});
  CHECK(plain);
  CHECK_THAT(plain.out, has("pushes are limited to: refs/heads/agent/** (~/ruled.toml:2)"));

  const std::string api = "https://api.github.com/repos/acme/app/";
  for (const auto& [method, word, status] : std::vector<std::tuple<std::string, std::string, int>>{
           {"GET", "github.com:22", 1},
           {"PUT", api + "contents/file", 1},
           {"GET", api + "contents/file", 0},
           {"POST", api + "issues", 0},
           {"POST", "https://github.com/acme/app.git/git-receive-pack", 0}}) {
    CAPTURE(method, word);
    CHECK(jail({"why", "-p", ruled, "--method", method, word}).code == status);
    CHECK(jail({"why", "-p", open, "--method", method, word}));
  }
}

TEST_CASE_METHOD(Scene, "jail doctor looks for catatonit, and passes without it") {
  env["PATH"] = mkdir("~/tools");
  const auto check = [&] {
    const auto report = nlohmann::json::parse(jail({"doctor", "--json"}).out);
    CHECK(report["ok"] == true);
    for (const auto& row : report["checks"]) {
      if (row["name"] == "catatonit") return row;
    }
    return nlohmann::json::object();
  };
  // Podman's own folders come before PATH, so a machine may have it all the same.
  const nlohmann::json before = check();
  CHECK_THAT(before.dump(), has("docker run --init"));
  CHECK(before["fix"].get<std::string>().empty() == before["ok"].get<bool>());
  link("~/tools/catatonit", "/bin/true");
  CHECK(check()["ok"] == true);
}

}  // namespace
}  // namespace jail::test::THIS_FILE
