#include "support/agent_scene.h"
#include "support/agent_screen.h"
#include "support/catch.h"
#include "sys/format.h"
#include "sys/hash.h"

namespace jail::test::THIS_FILE {
namespace {

/// Both agents frame their prompt with rules as wide as the terminal.
std::string rule(int columns) {
  std::string line = "\n";
  for (int i = 0; i < columns; ++i) line += "─";
  return line + "\n";
}

/// Takes the agent from its prompt, with no first-run screen before it, to its end.
void use_screen(AgentScene& s, const Strings& command, const std::string& prompt) {
  const MockModel model = s.model("echo $((6 * 7))-answered");
  s.write("~/start",
          sys::format("exec {} {}", kJail, sys::join(s.on_loopback(s.agent.host) + command, " ")));
  s.env.erase("NO_COLOR");  // Without colour, codex draws no rules.
  const TmuxScreen screen(s);
  screen.enter("sh ~/start");
  screen.await(prompt);
  screen.await(rule(120));
  screen.enter("take a turn");
  screen.await("42-answered");

  screen.resize(72, 30);
  screen.await(rule(72));

  screen.press("C-z");
  screen.await("Stopped");
  screen.enter("echo $((7 * 8))-in-the-shell");
  screen.await("56-in-the-shell");
  screen.enter("clear; fg; echo status-$?");
  screen.await(rule(72));
  screen.await("42-answered");
  CHECK(processes_with("app-server").empty());

  screen.enter("/exit");
  screen.await("status-0");
  CHECK_THAT(screen.text(), !has("jail: "));
}

}  // namespace

TEST_CASE("claude's screen starts, resizes, suspends and quits") {
  AgentScene s("claude");
  s.onboard_claude();
  use_screen(s, {"claude", "--permission-mode", "default"}, "for shortcuts");
}

TEST_CASE("codex's screen starts, resizes, suspends and quits, with no daemon") {
  AgentScene s("codex");
  s.write("~/.codex/config.toml",
          sys::format("features.daemon_auto_start = true\nprojects.'{}'.trust_level = 'trusted'",
                      s.project));
  REQUIRE(s.jail({"codex", "login", "--with-api-key"}, kAgentKey));
  REQUIRE(s.jail({"allow", "--save", "--key", sys::sha256_hex(kAgentKey)}));
  use_screen(s, {"codex"}, "default · ");
  // The daemon would have copied itself here.
  CHECK_THAT(s.jail_sh("ls ~/.codex", {"-p", "codex"}).out, has("sessions") && !has("packages"));
}

}  // namespace jail::test::THIS_FILE
