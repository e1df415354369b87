#include "support/agent_scene.h"
#include "support/agent_screen.h"
#include "support/catch.h"
#include "support/sessions.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

/// Without trailing spaces or empty lines, in which tmux and `jail capture` differ.
std::string essence(const std::string& screen) {
  std::string result;
  for (auto& line : sys::split(screen, '\n')) {
    line.erase(line.find_last_not_of(' ') + 1);
    if (!line.empty()) result += line + "\n";
  }
  return result;
}

/// Waits until tmux shows all that the session has on its screen. Returns only the conversation, as
/// claude's logo and hints change by themselves.
std::string settled(const TmuxScreen& screen, const Sessions& sessions, int columns) {
  std::string rule = "\n";
  for (int i = 0; i < columns; ++i) rule += "─";
  screen.await(rule + "\n");
  std::string model;
  std::string shown;
  eventually([&] {
    model = essence(sessions.screen("agent"));
    shown = essence(screen.text());
    return shown == model;
  });
  CHECK(shown == model);
  const size_t from = shown.find("take a turn");
  const size_t last = shown.find("42-answered", from);
  REQUIRE(last != std::string::npos);
  return shown.substr(from, shown.find('\n', last) - from);
}

}  // namespace

TEST_CASE("claude runs detached, is driven by a script, and keeps its screen across terminals") {
  AgentScene s("claude");
  s.onboard_claude();
  const MockModel model = s.model("echo $((6 * 7))-answered");
  const Sessions sessions(s);
  sessions.start("agent", s.on_loopback(s.agent.host) +
                              Strings{"--ask", "claude", "--permission-mode", "default"});
  sessions.await("agent", "for shortcuts");
  REQUIRE(s.jail({"send", "agent", "take a turn", "--enter"}));
  sessions.await("agent", "MOCK_DONE.*(\\n.*)*42-answered(\\n.*)*for shortcuts");

  s.write("~/attach", sys::format("exec {} attach agent", kJail));
  std::string first;
  {
    const TmuxScreen screen(s);
    screen.enter("sh ~/attach");
    first = settled(screen, sessions, 120);
    CHECK_THAT(first, has("42-answered"));
  }
  REQUIRE(eventually([&] { return sessions.entry("agent")["terminal"]["viewers"] == 0; }));

  const TmuxScreen screen(s);
  screen.enter("sh ~/attach; echo status-$?");
  CHECK(settled(screen, sessions, 120) == first);

  // A question goes over claude's screen, and leaves it as it was.
  Process fetch(s.jailed({"enter", "agent", "--", "curl", "-sf", "unlisted.test"}));
  screen.await("then Enter:");
  CHECK_THAT(screen.text(), has("connect to unlisted.test:80?") && !has("42-answered"));
  screen.press("4");
  screen.press("Enter");
  CHECK(fetch.finish().code == 22);
  CHECK(settled(screen, sessions, 120) == first);

  screen.enter("/exit");
  screen.await("status-0");
}

}  // namespace jail::test::THIS_FILE
