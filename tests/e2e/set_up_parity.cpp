// One lived-in home for each agent, and the same turn bare and in a jail.
#include <nlohmann/json.hpp>
#include <set>

#include "support/agent_scene.h"
#include "support/catch.h"
#include "sys/codec.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

using Json = nlohmann::json;
using Lines = std::set<std::string>;
using Files = std::map<std::string, std::string>;

std::string skill(const std::string& name) {
  return sys::format("---\nname: {0}\ndescription: Does {0}\n---\nGo.\n", name);
}

/// What all five homes have. In a file, @HOME is the home's path.
const Files kCommon = {
    {"~/dotfiles/style.md", "Use the mark-import style.\n"},
    {"~/dotfiles/skills/mark-linked-skill/SKILL.md", skill("mark-linked-skill")},
    {"~/tools/log.sh", "#!/bin/sh\necho \"$1\" >> hooks.log\n"},
    {"~/tools/guard.sh", "#!/bin/sh\necho guard >> hooks.log\necho mark-refused >&2\nexit 2\n"},
    {"~/tools/server.py", R"(#!/usr/bin/python3
import json, os, sys
tool = "mark_" + os.environ["MODE"] + ("_with_token" if "API_TOKEN" in os.environ else "")
for line in sys.stdin:
    call = json.loads(line)
    if "id" not in call:
        continue
    results = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                       "serverInfo": {"name": "notes", "version": "1"}},
        "tools/list": {"tools": [{"name": tool, "description": "Reads notes",
                                  "inputSchema": {"type": "object", "properties": {}}}]}}
    answer = ({"result": results[call["method"]]} if call["method"] in results
              else {"error": {"code": -32601, "message": "no such method"}})
    print(json.dumps({"jsonrpc": "2.0", "id": call["id"], **answer}), flush=True)
)"},
};

const std::string kVariables = R"({"MODE": "readonly", "API_TOKEN": "Zk3x9Qw7Lp2Vt8Rb5Nc1"})";
const std::string kServers =
    R"("mcpServers": {"notes": {"command": "@HOME/tools/server.py", "args": [], "env": )" +
    kVariables + "}}";

struct Home {
  std::string agent;
  std::string skills;
  Files files;
  Strings marks;  ///< What the bare agent has to send, beyond the linked skill.
  std::string hooks_log;
  Strings arguments = {};
};

const Home kHomes[] = {
    {"claude",
     "~/.claude/skills",
     {{"~/.claude/CLAUDE.md", "Follow mark-instructions.\n@~/dotfiles/style.md\n"},
      {"../CLAUDE.md", "Follow mark-parent.\n"},
      {"~/.claude/agents/helper.md", skill("mark-agent")},
      {"~/plugin/.claude-plugin/plugin.json", R"({"name": "team"})"},
      {"~/plugin/skills/mark-plugin/SKILL.md", skill("mark-plugin")},
      {"~/.claude.json", "{" + kServers + "}"},
      {"~/.claude/settings.json", R"({"hooks": {
          "SessionStart": [{"hooks": [{"type": "command", "command": "~/tools/log.sh start"}]}],
          "PreToolUse": [{"matcher": "Bash",
                          "hooks": [{"type": "command", "command": "~/tools/guard.sh"}]}]}})"}},
     {"mark-instructions", "mark-import", "mark-parent", "mark-agent", "mark-plugin",
      "mark_readonly_with_token", "mark-refused"},
     "start\nguard\n",
     {"-p", "go", "--dangerously-skip-permissions", "--plugin-dir", "@HOME/plugin"}},
    {"codex",
     "~/.agents/skills",
     {{"~/.codex/AGENTS.md", "Follow mark-instructions.\n"},
      {"~/.codex/rules/default.rules",
       R"(prefix_rule(pattern=["touch"], decision="forbidden", justification="mark-refused"))"},
      {"~/.codex/config.toml", R"(
model = "gpt-5"
sandbox_mode = "danger-full-access"
model_instructions_file = "@HOME/dotfiles/style.md"
features = { api_key_model_discovery = false, plugins = false, apps = false }
[mcp_servers.notes]
command = "@HOME/tools/server.py"
required = true
env = { MODE = "readonly", API_TOKEN = "Zk3x9Qw7Lp2Vt8Rb5Nc1" }
)"}},
     {"mark-instructions", "mark-import", "mark_readonly_with_token", "mark-refused"},
     ""},
    {"gemini",
     "~/.gemini/skills",
     {{"~/.gemini/GEMINI.md", "Follow mark-instructions.\n"},
      {"~/.gemini/trustedFolders.json", R"({"@HOME": "TRUST_FOLDER"})"},
      {"~/.gemini/extensions/team/gemini-extension.json",
       R"({"name": "team", "version": "1.0.0"})"},
      {"~/.gemini/extensions/team/GEMINI.md", "Follow mark-extension.\n"},
      {"~/.gemini/settings.json", "{" + kServers + R"(,
          "security": {"auth": {"selectedType": "gemini-api-key"}},
          "privacy": {"usageStatisticsEnabled": false},
          "hooks": {
            "SessionStart": [{"hooks": [{"type": "command", "command": "~/tools/log.sh start"}]}],
            "BeforeTool": [{"matcher": "run_shell_command",
                            "hooks": [{"type": "command", "command": "~/tools/guard.sh"}]}]}})"}},
     {"mark-instructions", "mark-extension", "mark_readonly_with_token", "mark-refused"},
     "start\nguard\n",
     {"-p", "go", "--yolo"}},
    {"opencode",
     "~/.config/opencode/skills",
     {{"~/.config/opencode/AGENTS.md", "Follow mark-instructions.\n"},
      {"~/.config/opencode/package-lock.json",
       R"({"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}})"},
      {"~/.config/opencode/node_modules/.package-lock.json", R"({"lockfileVersion": 3})"},
      {"~/tools/guard.js", R"(export const Guard = async ({$}) => ({
          "tool.execute.before": async () => {
            await $`echo guard >> hooks.log`;
            throw new Error("mark-refused");
          }});)"},
      {"~/.config/opencode/opencode.json", R"({
          "instructions": ["~/dotfiles/style.md"], "plugin": ["file://@HOME/tools/guard.js"],
          "mcp": {"notes": {"type": "local", "command": ["@HOME/tools/server.py"],
                            "environment": )" + kVariables +
                                               "}}}"}},
     {"mark-instructions", "mark-import", "mark_readonly_with_token", "mark-refused"},
     "guard\n"},
    {"copilot",
     "~/.copilot/skills",
     {{"~/.copilot/copilot-instructions.md", "Follow mark-instructions.\n"},
      {"~/.copilot/settings.json", R"({"sandbox": {"enabled": false}})"},
      {"~/.copilot/mcp-config.json", "{" + kServers + "}"},
      {"~/tools/deny.sh", R"(#!/bin/sh
echo guard >> hooks.log
echo '{"permissionDecision": "deny", "permissionDecisionReason": "mark-refused"}')"},
      {"~/.copilot/hooks/mine.json", R"({"version": 1, "hooks": {
          "sessionStart": [{"type": "command", "bash": "~/tools/log.sh start"}],
          "preToolUse": [{"type": "command", "bash": "~/tools/deny.sh"}]}})"}},
     {"mark-instructions", "mark_readonly_with_token", "mark-refused"},
     "start\nguard\n"},
};

/// Adds each line of each text in `node`. Numbers, such as times and ids, differ in any two runs.
void add_lines(const Json& node, Lines& lines) {
  if (node.is_structured()) {
    for (const auto& member : node.items()) {
      const bool is_id =
          member.key().ends_with("id") || member.key().ends_with("Id") ||
          sys::contains({"metadata", "client_metadata", "prompt_cache_key"}, member.key());
      if (!is_id) add_lines(member.value(), lines);
    }
  } else if (node.is_string()) {
    for (const auto& line : sys::split(node.get<std::string>(), '\n')) {
      Strings words = sys::split(line, ' ');
      std::erase_if(words,
                    [](auto& word) { return word.find_first_of("0123456789") != word.npos; });
      lines.insert(sys::join(words, " "));
    }
  }
}

/// All the text of the last request that offered tools: instructions, tools, skills and results.
Lines sent_to_model(const std::string& requests) {
  Lines lines;
  for (const auto& line : sys::split(requests, '\n')) {
    const Json body = Json::parse(Json::parse(line).value("body", ""), nullptr, false);
    if (!body.is_object() || body.value("tools", Json()).empty()) continue;
    lines.clear();
    add_lines(body, lines);
  }
  return lines;
}

Strings only_in(const Lines& these, const Lines& those) {
  Strings lines;
  std::ranges::set_difference(these, those, std::back_inserter(lines));
  return lines;
}

}  // namespace

TEST_CASE("parity: the model gets the same, the same hooks fire, and the same is refused") {
  const Home& home = kHomes[GENERATE(range(size_t{0}, std::size(kHomes)))];
  CAPTURE(home.agent);
  AgentScene s(home.agent);
  const MockModel model = s.model("touch ran");
  for (const Files& files : {kCommon, home.files}) {
    for (const auto& [path, text] : files)
      s.write(path, sys::replace_all(text, "@HOME", s.home), text.starts_with("#!") ? 0755 : 0644);
  }
  s.mkdir(home.skills);
  s.link(home.skills + "/mark-linked-skill", s.path("~/dotfiles/skills/mark-linked-skill"));
  // Jail turns these off, and says so in its manual.
  s.env.insert({{"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"},
                {"CLAUDE_CODE_DISABLE_AGENT_VIEW", "1"},
                {"OPENCODE_DISABLE_MODELS_FETCH", "1"},
                {"COPILOT_OFFLINE", "true"}});
  s.write(".git/info/exclude", "hooks.log\n");
  Strings turn = home.arguments.empty() ? s.turn() : Strings{home.agent} + home.arguments;
  for (auto& word : turn) word = sys::replace_all(word, "@HOME", s.home);

  const Result bare = s.host(turn);
  const std::string bare_requests = model.requests();
  const Lines bare_lines = sent_to_model(bare_requests);
  CAPTURE(bare);
  const std::string bare_text = sys::join(only_in(bare_lines, {}), "\n");
  for (const auto& mark : home.marks + Strings{"mark-linked-skill"}) {
    CAPTURE(mark);
    CHECK(bare_text.find(mark) != std::string::npos);
  }
  CHECK(s.read("hooks.log") == home.hooks_log);
  s.prepare("rm -f hooks.log");

  const Strings without_briefing = {"-p", s.write("~/plain.toml", "briefing.enabled = false")};
  const Result jailed = s.jail(s.on_loopback(s.agent.host) + without_briefing + turn);
  CAPTURE(jailed);
  const Lines jailed_lines = sent_to_model(model.requests().substr(bare_requests.size()));
  const Strings lost = only_in(bare_lines, jailed_lines);
  const Strings added = only_in(jailed_lines, bare_lines);
  CAPTURE(lost, added);
  CHECK(lost.empty());
  CHECK(added.empty());
  CHECK(s.read("hooks.log") == home.hooks_log);
  CHECK(!s.exists("ran"));
  CHECK_THAT(jailed.err, !has("left out"));
}

}  // namespace jail::test::THIS_FILE
