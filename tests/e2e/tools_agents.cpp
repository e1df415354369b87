// Real agents, outside any jail, do their work through `jail mcp`.
#include <nlohmann/json.hpp>

#include "support/agent_scene.h"
#include "support/catch.h"

namespace jail::test::THIS_FILE {
namespace {

using Catch::Matchers::Contains;
using Json = nlohmann::ordered_json;  // The mock knows a call by its first key.

/// `call` names the tool as the agent's model has to.
void check_turn(AgentScene& s, Json call, const Strings& turn) {
  const std::string outside = s.write("~/outside", "private\n");
  REQUIRE(s.host({"cat", outside}));
  const std::string script = "echo made >new.txt; cat " + outside + " 2>/dev/null; echo status=$?";
  call["arguments"]["argv"] = {"sh", "-c", script};
  const MockModel model = s.model(call.dump());
  const Result result = s.host(turn);
  CAPTURE(result);
  CHECK_THAT(tool_output(result), Contains("status=1") && !Contains("private"));
  CHECK(eventually([] { return processes_with("__supervisor").empty(); }));
  CHECK_FALSE(s.exists("new.txt"));
  CHECK(s.jail({"apply", "--yes"}));
  CHECK(s.read("new.txt") == "made\n");
}

TEST_CASE("claude finishes a turn through jail mcp, and its change is applied") {
  AgentScene s("claude");
  s.env["MCP_TIMEOUT"] = "120000";
  s.env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1";
  REQUIRE(
      s.host(Strings{"claude", "mcp", "add", "jail", "--"} + s.jailed({"mcp", "--draft"}).argv));
  check_turn(s, {{"name", "mcp__jail__run"}},
             {"claude", "-p", "go", "--allowedTools", "mcp__jail"});
}

TEST_CASE("codex finishes a turn through jail mcp, and its change is applied") {
  AgentScene s("codex");
  s.write("~/.codex/config.toml", R"(
      model = "gpt-4.1"
      [mcp_servers.jail]
      args = ["mcp", "--draft"]
      required = true
      startup_timeout_sec = 120
      default_tools_approval_mode = "approve"
      command = )" + Json(s.jailed({}).argv[0]).dump());
  check_turn(s, {{"name", "run"}, {"namespace", "mcp__jail"}}, s.turn());
}

}  // namespace
}  // namespace jail::test::THIS_FILE
