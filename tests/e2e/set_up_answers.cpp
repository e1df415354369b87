// "Don't ask again", with a shell in the agent's place.
#include <csignal>

#include "support/catch.h"
#include "support/scene.h"

namespace jail::test::THIS_FILE {
namespace {

class Answering : public Scene {
 public:
  Answering() { prepare("git init -q"); }

  Result run(const std::string& script, const Strings& options = {}) const {
    return jail_sh(script, options + Strings{"-p", "claude"});
  }
};

}  // namespace

TEST_CASE_METHOD(Answering, "only the lists of answers are remembered, until they are taken out") {
  write("answers",
        R"json({"permissions": {"allow": ["Bash(make)"], "defaultMode": "bypassPermissions"},
                           "hooks": {"Stop": []}})json");
  CHECK_THAT(run("mkdir .claude; cp answers .claude/settings.local.json").err,
             has("held for review"));
  const std::string show = "cat ~/.claude/settings.json";
  CHECK_THAT(run(show).out, has("Bash(make)") && !has("bypass") && !has("hooks"));
  CHECK_FALSE(exists(".claude"));
  CHECK_FALSE(exists("~/.claude"));

  REQUIRE(run("echo {} > ~/.claude/settings.json"));
  CHECK_THAT(run(show).out, !has("Bash(make)"));
}

TEST_CASE_METHOD(Answering, "answers are remembered from a draft, and from a run that was killed") {
  const auto answering = [](const std::string& rule) {
    return R"(mkdir .claude; echo '{"permissions": {"allow": [")" + rule +
           R"("]}}' > .claude/settings.local.json)";
  };
  const auto kill_after = [&](const std::string& rule, const Strings& options) {
    Process session(jailed(options + Strings{"sh", "-c", answering(rule) + "; echo done; cat"}));
    REQUIRE_THAT(session.read_line(), has("done"));
    ::kill(session.pid(), SIGKILL);
    session.finish();
  };
  REQUIRE(run(answering("Drafted"), {"--draft"}));
  REQUIRE(jail({"discard", "--yes"}));
  kill_after("Killed", {"-p", "claude"});
  REQUIRE(jail({"changes"}));
  kill_after("Both", {"-p", "claude", "--draft"});
  kill_after("Foreign", {});
  CHECK_THAT(run("cat ~/.claude/settings.json").out,
             has("Drafted") && has("Killed") && has("Both") && !has("Foreign"));
  CHECK_FALSE(exists(".claude/settings.local.json"));
}

}  // namespace jail::test::THIS_FILE
