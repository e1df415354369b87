#include "support/agent_scene.h"
#include "support/catch.h"

namespace jail::test::THIS_FILE {

// agent_turns.cpp finds the briefing in the request of every agent.
TEST_CASE("briefing: it does not mask the user's instructions where an agent has several files") {
  // One agent for each kind of user, as a launch takes seconds.
  const std::string name = running_as_root() ? "codex" : "opencode";
  const std::string file =
      running_as_root() ? "~/.codex/AGENTS.override.md" : "~/.claude/CLAUDE.md";
  CAPTURE(name);
  AgentScene s(name);
  const std::string own = "Always write own-marker.\n";
  s.write(file, own);
  const MockModel model = s.model("/run/jail/bin/jail why other.test");
  const Result turn =
      s.jail(Strings{"--allow", "listed.test"} + s.on_loopback(s.agent.host) + s.turn());
  CAPTURE(turn);
  const std::string requests = model.requests();
  for (const char* part :
       {"You are running in a jail", "`listed.test`", "jail why PATH", "own-marker"})
    CHECK(requests.find(part) != std::string::npos);

  CHECK_THAT(tool_output(turn), has("jail --allow other.test"));
  CHECK(s.read(file) == own);
  CHECK(s.prepare("git status --porcelain --ignored").empty());
}

TEST_CASE("briefing: it does not stay in the home for a run that has none") {
  const Scene s;
  const Strings briefed = {"-p", s.write("~/p.toml", "briefing.files = ['~/.acme/AGENTS.md']")};
  CHECK_THAT(s.jail_sh("cat ~/.acme/AGENTS.md", briefed).out, has("running in a jail"));
  CHECK(s.jail_sh("test ! -e ~/.acme"));
}

TEST_CASE("briefing: a folder that a command has left in its place is moved aside") {
  const Scene s;
  const Strings briefed = {"-p", s.write("~/p.toml", "briefing.files = ['~/.acme/AGENTS.md']"),
                           "--isolation", GENERATE("full", "landlock")};
  REQUIRE(s.jail_sh("cd ~/.acme; rm AGENTS.md && mkdir AGENTS.md && echo kept-text > AGENTS.md/f",
                    briefed));
  CHECK_THAT(s.jail_sh("cd ~/.acme; cat AGENTS.md AGENTS.md.displaced-*/f", briefed).out,
             has("running in a jail") && has("kept-text"));
}

TEST_CASE("briefing: it says what this run has, and can be turned off") {
  const Scene s;
  s.write(".env", "");
  s.write("~/.acme/rules/mine.md", "mine\n");
  const std::string profile =
      "briefing.files = ['~/.acme/rules/jail.md']\nhome.show = ['~/.acme/rules']\n";
  const Strings options = {"-q",          "-p",          s.write("~/p.toml", profile),
                           "--read-only", "--host-port", "5432"};
  CHECK_THAT(s.jail_sh("cat ~/.acme/rules/*", options).out, has("`~/src/app`, read-only") &&
                                                                has("`localhost:5432`") &&
                                                                has("app/.env`") && has("mine\n"));
  CHECK(s.prepare("ls ~/.acme/rules") == "mine.md\n");
  CHECK(s.jail_sh("ls ~/.acme/rules", options + Strings{"--write", "~/.acme"}));
  CHECK(s.prepare("ls ~/.acme/rules") == "mine.md\n");
  s.write("~/p.toml", profile + "briefing.enabled = false");
  CHECK(s.jail_sh("cat ~/.acme/rules/*", options).out == "mine\n");
}

}  // namespace jail::test::THIS_FILE
