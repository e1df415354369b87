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
  s.write("~/.acme/rules/jail.md", "same-name\n");
  CHECK_THAT(s.jail_sh("cat ~/.acme/rules/jail.md", options).out,
             has("same-name") && has("running in a jail"));
  s.prepare("rm ~/.acme/rules/jail.md");
  s.write("~/p.toml", profile + "briefing.enabled = false");
  CHECK(s.jail_sh("cat ~/.acme/rules/*", options).out == "mine\n");
}

TEST_CASE("briefing: the agent's notes in its file last, while the rest follows the user's") {
  const Scene s;
  s.write("~/.acme/AGENTS.md", "old-rule\n");
  const std::string profile =
      "briefing.files = ['~/.acme/AGENTS.md']\nhome.show = ['~/.acme/AGENTS.md']\n";
  const Strings briefed = {"-p", s.write("~/p.toml", profile), "--isolation",
                           GENERATE("full", "landlock")};
  const std::string rest = "grep -o 'running in a jail\\|.*-rule\\|.*-note' ~/.acme/AGENTS.md;";
  REQUIRE(s.jail_sh("echo first-note >> ~/.acme/AGENTS.md", briefed));
  s.write("~/.acme/AGENTS.md", "new-rule\n");
  REQUIRE(s.jail_sh("sed -i '$a second-note' ~/.acme/AGENTS.md", briefed));
  CHECK(s.jail_sh(rest + "echo only-note > ~/.acme/AGENTS.md", briefed).out ==
        "new-rule\nrunning in a jail\nfirst-note\nsecond-note\n");
  CHECK(s.jail_sh(rest + "ln -sf " + s.write("~/private", "private-note\n") + " ~/.acme/AGENTS.md",
                  briefed)
            .out == "new-rule\nrunning in a jail\nonly-note\n");
  CHECK(s.jail_sh(rest, briefed).out == "new-rule\nrunning in a jail\n");
  CHECK(s.read("~/.acme/AGENTS.md") == "new-rule\n");
}

}  // namespace jail::test::THIS_FILE
