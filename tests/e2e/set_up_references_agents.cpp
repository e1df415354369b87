// The real agents, with hooks, imports, skills, plugins and helpers that lie outside their folders.
#include "support/agent_scene.h"
#include "support/catch.h"
#include "sys/codec.h"

namespace jail::test::THIS_FILE {
namespace {

constexpr const char* kCommand = "touch was-run";

std::string skill(const std::string& name) {
  return "---\nname: " + name + "\ndescription: Does what " + name + " does\n---\nDo it.\n";
}

struct RichScene : AgentScene {
  RichScene(const std::string& name, const std::string& skills) : AgentScene(name) {
    write("~/dotfiles/style.md", "Write in the-imported-style.\n");
    write("~/dotfiles/skills/linked-skill/SKILL.md", skill("linked-skill"));
    mkdir(skills);
    link(skills + "/linked-skill", path("~/dotfiles/skills/linked-skill"));
    write("~/tools/reason.sh", "reason=the-guard-says-no\n");
    write("~/tools/guard.sh",
          "#!/bin/sh\nset -e\ncat > /dev/null\n. \"$(dirname \"$0\")/reason.sh\"\n"
          "echo $reason >&2\nexit 2\n",
          0755);
  }

  /// "@HOME" stands for the home.
  void settings(const std::string& name, const std::string& text) const {
    write(name, sys::replace_all(text, "@HOME", home));
  }

  /// Returns what the model was sent.
  std::string blocked_turn(const Strings& arguments = {}) {
    const MockModel mock = model(kCommand);
    const Result run = jail(on_loopback(agent.host) + turn() + arguments);
    INFO(run);
    CHECK_THAT(tool_output(run), has("the-guard-says-no"));
    CHECK_FALSE(exists("was-run"));
    CHECK_THAT(mock.requests(), has("linked-skill"));
    return mock.requests();
  }
};

TEST_CASE("claude's hook, imports, plugins, MCP server and key helper work in a jail") {
  RichScene scene("claude", "~/.claude/skills");
  scene.env.erase("ANTHROPIC_API_KEY");
  scene.write("~/tools/key.sh", "#!/bin/sh\ncat ~/vault\n", 0755);
  scene.write("~/vault", "key-from-the-helper-0123456789\n");
  scene.write("~/.claude/scripts/guard.sh", "#!/bin/sh\nexec ~/tools/guard.sh\n", 0755);
  scene.settings("~/.claude/settings.json", R"({
    "apiKeyHelper": "\"$HOME/tools/key.sh\"",
    "hooks": {
      "PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "~/.claude/scripts/guard.sh"}]}],
      "Stop": [{"hooks": [{"type": "command", "command": "sh look.sh"}]}]
    }})");
  scene.write("look.sh",
              "{ env; cd; cat vault .claude/settings.json; tools/key.sh; } > seen; true");
  scene.write("~/.claude/CLAUDE.md", "@~/dotfiles/style.md\n");
  scene.write("../CLAUDE.md", "the-parent-says-so\n");
  scene.write(
      "~/market/.claude-plugin/marketplace.json",
      R"({"name": "mine", "owner": {"name": "me"}, "plugins": [{"name": "p", "source": "./p"}]})");
  scene.write("~/market/p/.claude-plugin/plugin.json", R"({"name": "p"})");
  scene.write("~/market/p/skills/market-skill/SKILL.md", skill("market-skill"));
  scene.prepare("claude plugin marketplace add ~/market && claude plugin install p@mine");
  scene.write("~/plugin/.claude-plugin/plugin.json", R"({"name": "q"})");
  scene.write("~/plugin/skills/option-skill/SKILL.md", skill("option-skill"));
  scene.write("~/tools/server.py", R"(import json, sys
for line in sys.stdin:
    call = json.loads(line)
    result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
              "serverInfo": {"name": "s", "version": "1"},
              "tools": [{"name": "scripted_tool", "inputSchema": {"type": "object"}}]}
    if "id" in call:
        print(json.dumps({"jsonrpc": "2.0", "id": call["id"], "result": result}), flush=True)
)");
  scene.settings(
      "~/mcp.json",
      R"({"mcpServers": {"s": {"command": "python3", "args": ["@HOME/tools/server.py"]}}})");

  CHECK_THAT(scene.blocked_turn({"--plugin-dir", scene.path("~/plugin"), "--mcp-config",
                                 scene.path("~/mcp.json")}),
             has("the-imported-style") && has("the-parent-says-so") && has("market-skill") &&
                 has("option-skill") && has("scripted_tool") && has("key-from-the-helper"));
  CHECK_THAT(scene.read("seen"), has("apiKeyHelper") && !has("key-from-the-helper"));
}

TEST_CASE("codex's hook and the profile that it is given work in a jail") {
  RichScene scene("codex", "~/.codex/skills");
  scene.settings(
      "~/.codex/hooks.json",
      R"({"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "~/tools/guard.sh"}]}]}})");
  scene.settings("~/.codex/work.config.toml",
                 "model_instructions_file = '@HOME/dotfiles/style.md'\n");
  CHECK_THAT(scene.blocked_turn({"--profile", "work", "--dangerously-bypass-hook-trust"}),
             has("the-imported-style"));
}

TEST_CASE("gemini's hook and imports work in a jail") {
  RichScene scene("gemini", "~/.gemini/skills");
  scene.env["GEMINI_CLI_TRUST_WORKSPACE"] = "true";
  scene.settings(
      "~/.gemini/settings.json",
      R"({"hooks": {"BeforeTool": [{"hooks": [{"type": "command", "command": "~/tools/guard.sh"}]}]}})");
  scene.write("~/.gemini/GEMINI.md", "@./docs/style.md\n");
  scene.write("~/.gemini/docs/style.md", "Write in the-imported-style.\n");
  CHECK_THAT(scene.blocked_turn(), has("the-imported-style"));
}

TEST_CASE("opencode's plugin and instructions work in a jail") {
  RichScene scene("opencode", "~/.config/opencode/skills");
  scene.write("~/tools/reason.js", "export const reason = 'the-guard-says-no'\n");
  scene.write("~/tools/guard.js", R"(import { reason } from './reason.js'
export const Guard = async () => ({ 'tool.execute.before': async () => { throw new Error(reason) } })
)");
  scene.settings(
      "~/.config/opencode/opencode.json",
      R"({"plugin": ["file://@HOME/tools/guard.js"], "instructions": ["~/dotfiles/*.md"]})");
  CHECK_THAT(scene.blocked_turn(), has("the-imported-style"));
}

TEST_CASE("copilot's hook and instructions work in a jail") {
  RichScene scene("copilot", "~/.copilot/skills");
  scene.write("~/tools/deny.sh", R"(. "$(dirname "$0")/reason.sh"
echo '{"permissionDecision": "deny", "permissionDecisionReason": "'$reason'"}'
)");
  scene.settings(
      "~/.copilot/hooks/guard.json",
      R"({"version": 1, "hooks": {"preToolUse": [{"type": "command", "bash": "sh ~/tools/deny.sh"}]}})");
  scene.write("~/team/style.instructions.md", "Write in the-imported-style.\n");
  scene.env["COPILOT_CUSTOM_INSTRUCTIONS_DIRS"] = scene.path("~/team");
  CHECK_THAT(scene.blocked_turn(), has("the-imported-style"));
}

}  // namespace
}  // namespace jail::test::THIS_FILE
