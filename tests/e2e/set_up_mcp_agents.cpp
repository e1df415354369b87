// Real agents use the user's MCP servers, which are built on the official SDK, and see no secret.
#include "support/agent_scene.h"
#include "support/catch.h"
#include "sys/codec.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"

namespace jail::test::THIS_FILE {
namespace {

constexpr const char* kWritten = "Zq7written4f9a1c83e2d7";
constexpr const char* kNamed = "Zq7named7b2e9d41a6c3";
constexpr const char* kHeader = "Zq7header5c8e1a92f7b4";

/// Each has a server with a secret in the file, one that names a variable, and one on loopback.
const std::map<std::string, std::pair<std::string, std::string>> kSettings = {
    {"claude", {"~/.claude.json", R"({"mcpServers": {
      "written": {"command": "node", "args": ["@JS"], "env": {"TOKEN": "@WRITTEN", "MODE": "readonly"}},
      "named": {"command": "node", "args": ["@JS"], "env": {"TOKEN": "${TOKEN}", "MODE": "${M:-named}"}},
      "web": {"type": "http", "url": "@URL", "headers": {"Authorization": "Bearer ${WEB_TOKEN}"}}}})"}},
    {"codex", {"~/.codex/config.toml", R"(
      model = "gpt-4.1"
      [mcp_servers]
      written = { command = "node", args = ["@JS"], required = true, startup_timeout_sec = 120, env = { TOKEN = "@WRITTEN", MODE = "readonly" } }
      named = { command = "node", args = ["@JS"], required = true, startup_timeout_sec = 120, env_vars = ["TOKEN"], env = { MODE = "named" } }
      web = { url = "@URL", required = true, startup_timeout_sec = 120, bearer_token_env_var = "WEB_TOKEN" })"}},
    {"gemini", {"~/.gemini/settings.json", R"({"mcpServers": {
      "written": {"command": "node", "args": ["@JS"], "env": {"TOKEN": "@WRITTEN", "MODE": "readonly"}},
      "named": {"command": "node", "args": ["server.mjs"], "cwd": "@FOLDER",
                "env": {"TOKEN": "$TOKEN", "MODE": "named"}},
      "web": {"httpUrl": "@URL", "headers": {"Authorization": "Bearer @HEADER"}}}})"}},
    {"opencode", {"~/.config/opencode/opencode.json", R"({"mcp": {
      "written": {"type": "local", "command": ["node", "@JS"], "timeout": 120000,
                  "environment": {"TOKEN": "@WRITTEN", "MODE": "readonly"}},
      "named": {"type": "local", "command": ["node", "@JS"], "timeout": 120000,
                "environment": {"TOKEN": "{env:TOKEN}", "MODE": "named"}},
      "web": {"type": "remote", "url": "@URL", "timeout": 120000,
              "headers": {"Authorization": "Bearer {env:WEB_TOKEN}"}}}})"}},
    {"copilot", {"~/.copilot/mcp-config.json", R"({"mcpServers": {
      "written": {"type": "local", "command": "node", "args": ["@JS"], "tools": ["*"],
                  "env": {"TOKEN": "@WRITTEN", "MODE": "readonly"}},
      "named": {"type": "local", "command": "node", "args": ["@JS"], "tools": ["*"],
                "env": {"TOKEN": "${TOKEN}", "MODE": "named"}},
      "web": {"type": "http", "url": "@URL", "tools": ["*"],
              "headers": {"Authorization": "Bearer ${WEB_TOKEN}"}}}})"}},
};

std::string proof(const char* mode, const char* secret) {
  return sys::format("proof_{}_{}", mode, sys::sha256_hex(secret).substr(0, 8));
}

void check_agent(const char* name) {
  AgentScene s(name);
  const std::string script =
      s.write("~/tools/proof/server.mjs",
              *sys::read_file(sys::format("{}/tests/mocks/mcp_server.mjs", kSourceDir)));
  s.write("~/tools/proof/package.json", "{}");
  s.link("~/tools/proof/node_modules", sys::format("{}/agents/node_modules", kBuildDir));
  Process web(s.command({"node", script, "--http"}));
  const std::string url = "http://127.0.0.1:" + web.read_line() + "/mcp";
  auto [file, text] = kSettings.at(name);
  for (const auto& [mark, value] : sys::Environment{{"@JS", script},
                                                    {"@FOLDER", s.path("~/tools/proof")},
                                                    {"@URL", url},
                                                    {"@WRITTEN", kWritten},
                                                    {"@HEADER", kHeader}})
    text = sys::replace_all(text, mark, value);
  s.write(file, text);
  s.env["TOKEN"] = kNamed;
  s.env["WEB_TOKEN"] = kHeader;
  s.env["GEMINI_CLI_TRUST_WORKSPACE"] = "true";
  s.env["MCP_TIMEOUT"] = "120000";

  const std::string search = sys::format(
      "cat {} /proc/[0-9]*/environ /proc/[0-9]*/cmdline 2>/dev/null | grep -ac 'Zq[7][a-z]'", file);
  CHECK(s.host_sh(search).out != "0\n");
  const MockModel model = s.model("echo found=$(" + search + ")");
  const Result turn = s.jailed_turn();
  CAPTURE(turn);
  CHECK_THAT(tool_output(turn), has("found=0"));
  CHECK_THAT(turn.err, !has("left out") && !has("the MCP server"));
  const std::string requests = model.requests();
  for (const std::string& tool :
       {proof("readonly", kWritten), proof("named", kNamed), proof("http", kHeader)}) {
    CAPTURE(tool);
    CHECK(requests.find(tool) != std::string::npos);
  }
  CHECK(s.host_sh("grep -ralE 'Zq7(written|named|header)' ~/.local/state/jail").out.empty());
}

}  // namespace

TEST_CASE("claude's MCP servers work, and keep their secrets") { check_agent("claude"); }
TEST_CASE("codex's MCP servers work, and keep their secrets") { check_agent("codex"); }
TEST_CASE("gemini's MCP servers work, and keep their secrets") { check_agent("gemini"); }
TEST_CASE("opencode's MCP servers work, and keep their secrets") { check_agent("opencode"); }
TEST_CASE("copilot's MCP servers work, and keep their secrets") { check_agent("copilot"); }

}  // namespace jail::test::THIS_FILE
