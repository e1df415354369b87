#include "support/catch.h"
#include "support/scene.h"

namespace jail::test::THIS_FILE {
namespace {

/// The Limits section of `jail explain`, with single spaces.
std::string explained(const Scene& s, const Strings& options = {}) {
  const std::string all = s.jail(Strings{"explain"} + options).out;
  const size_t start = all.find("\nLimits\n");
  REQUIRE(start != std::string::npos);
  return sys::join(sys::split(all.substr(start, all.find("\n\n", start) - start), ' '), " ");
}

}  // namespace

TEST_CASE("limits: a bad amount is exit 125, with its place and an example") {
  const Scene s;
  for (const char* option : {"--timeout", "--idle-timeout", "--memory", "--processes", "--cpus"}) {
    const Result result = s.jail({option, "lots", "touch", "ran"});
    CHECK(result.code == 125);
    CHECK_THAT(result.err, has(option) && has("\"lots\" is not a") && has("write it like"));
  }
  const std::string profile = s.write("~/bad.toml", "[limits]\nmemory = 512\n");
  CHECK_THAT(s.jail({"-p", profile, "touch", "ran"}).err,
             has("bad.toml:2:10") && has("below the least limit, 1M"));
  CHECK_FALSE(s.exists("ran"));
}

TEST_CASE("limits: explain gives each limit, its means and its line") {
  const Scene s;
  s.write(
      "~/.config/jail/config.toml",
      "[limits]\ntimeout = '20m'\nidle_timeout = 300\nmemory = '1G'\nprocesses = 512\ncpus = 2");
  CHECK_THAT(explained(s), has("timeout 20m ~/.config/jail/config.toml:2") &&
                               has("idle_timeout 5m") && has("memory 1G, by ") &&
                               has("processes 512, by ") && has("cpus 2, by "));
  CHECK_THAT(explained(s, {"--timeout", "1h", "--memory", "none"}),
             has("timeout 1h --timeout") && !has("memory 1G"));
}

TEST_CASE("limits: an untrusted project may lower a limit, but not raise or remove one") {
  const Scene s;
  s.write("~/.config/jail/config.toml", "[limits]\ntimeout = '20m'\ntmp = '64M'");
  s.write("~/.config/jail/profiles/long.toml", "limits.timeout = '9h'");

  s.write(".jail.toml", "[limits]\ntimeout = '5m'\nprocesses = 99");
  CHECK_THAT(explained(s), has("timeout 5m") && has("processes 99"));
  CHECK(s.jail({"true"}).err.empty());
  for (const char* more : {"limits.timeout = 'none'", "extends = ['long']", "limits.tmp = '1G'",
                           "limits.timeout = '9h'"}) {
    s.write(".jail.toml", more);
    CHECK_THAT(explained(s), has("timeout 20m") && has("tmp 64M"));
    CHECK_THAT(s.jail({"true"}).err, has("is not trusted"));
  }
  REQUIRE(s.jail({"trust", "--yes"}));
  CHECK_THAT(explained(s), has("timeout 9h"));
}

}  // namespace jail::test::THIS_FILE
