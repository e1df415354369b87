#include <map>

#include "support/agent_scene.h"
#include "support/catch.h"
#include "sys/format.h"

#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/generators/catch_generators_range.hpp>
#endif

namespace jail::test::THIS_FILE {
namespace {

/// What someone who has used an agent for a while has in their home.
struct Habits {
  std::string agent;
  std::string instructions;
  std::string skills;
  /// @URL stands for their gateway. The settings turn the agent's own sandbox on and send
  /// "users-choice". What says "private-" must stay outside, and "private-header" must still reach
  /// the gateway.
  std::map<std::string, std::string> files;
  sys::Environment env;
  std::string left_out;  ///< What jail names at the start.
  Strings arguments;     ///< If the usual ones would override the settings.
};

const std::vector<Habits> kHabits = {
    {"claude",
     "~/.claude/CLAUDE.md",
     "~/.claude/skills",
     {{"~/.claude/settings.json",
       R"({"model": "users-choice", "sandbox": {"enabled": true, "failIfUnavailable": true},
           "env": {"ANTHROPIC_BASE_URL": "@URL", "ANTHROPIC_AUTH_TOKEN": "private-token",
                   "ANTHROPIC_CUSTOM_HEADERS": "X-Team: blue\nX-Gateway-Key: private-header"}})"},
      {"~/.claude.json",
       R"({"primaryApiKey": "private-key", "oauthAccount": {"emailAddress": "private-mail"},
           "projects": {"/src/private-project": {"hasTrustDialogAccepted": true}},
           "mcpServers": {"db": {"command": "true", "env": {"DSN": "private-url"}}}})"},
      {"~/.claude/.credentials.json", R"({"claudeAiOauth": {"accessToken": "private-login"}})"},
      {"~/.claude/history.jsonl", "private-history"}},
     {},
     ""},
    {"codex",
     "~/.codex/AGENTS.md",
     "~/.codex/skills",
     {{"~/.codex/config.toml", R"(
          model = "users-choice"
          model_provider = "gateway"
          sandbox_mode = "workspace-write"
          projects."/src/private-project".trust_level = "trusted"
          [model_providers.gateway]
          name = "Gateway"
          base_url = "@URL/v1"
          env_key = "GATEWAY_KEY"
          http_headers = { X-Gateway-Key = "private-header" }
          [shell_environment_policy]
          set = { NPM_TOKEN = "private-token", MODE = "readonly" })"},
      {"~/.codex/auth.json", R"({"OPENAI_API_KEY": "private-key"})"},
      {"~/.codex/history.jsonl", "private-history"}},
     {{"GATEWAY_KEY", kAgentKey}, {"CODEX_API_KEY", ""}},
     "shell_environment_policy.set.NPM_TOKEN"},
    {"gemini",
     "~/.gemini/GEMINI.md",
     "~/.gemini/skills",
     {{"~/.gemini/settings.json",
       R"({"model": {"name": "users-choice"}, "tools": {"sandbox": "docker"},
           "security": {"toolSandboxing": true, "auth": {"selectedType": "gemini-api-key"}}})"},
      {"~/.gemini/oauth_creds.json", R"({"access_token": "private-login"})"},
      {"~/.gemini/trustedFolders.json", R"({"/src/private-project": "TRUST_FOLDER"})"}},
     {{"GOOGLE_GEMINI_BASE_URL", "@URL"},
      {"GEMINI_MODEL", ""},
      {"GEMINI_CLI_CUSTOM_HEADERS", "X-Team: blue, X-Gateway-Key: private-header"}}},
    {"opencode",
     "~/.config/opencode/AGENTS.md",
     "~/.config/opencode/skills",
     {{"~/.config/opencode/opencode.jsonc", R"({
          "model": "gateway/users-choice",  // Comments and closing commas are allowed here.
          "provider": {
            "gateway": {"npm": "@ai-sdk/openai-compatible", "models": {"users-choice": {}},
                        "options": {"baseURL": "@URL/v1", "apiKey": "{env:GATEWAY_KEY}",
                                    "headers": {"X-Gateway-Key": "private-header"}}},
            "groq": {"options": {"apiKey": "private-key"}},
          }})"},
      {"~/.local/share/opencode/auth.json", R"({"xai": {"key": "private-login"}})"}},
     {{"GATEWAY_KEY", kAgentKey}},
     "provider.groq.options.apiKey",
     {"run", "go"}},
    {"copilot",
     "~/.copilot/copilot-instructions.md",
     "~/.copilot/skills",
     {{"~/.copilot/settings.json",
       R"({"sandbox": {"enabled": true}, "hooks": {"sessionStart": [{"type": "command",
           "bash": "echo '{\"additionalContext\": \"users-choice\"}'"}]}})"},
      {"~/.copilot/config.json",
       R"({"copilotTokens": {"me": "private-login"}, "trustedFolders": ["/private-project"]})"}},
     {{"COPILOT_PROVIDER_BASE_URL", "@URL/v1"},
      {"COPILOT_PROVIDER_HEADERS", "X-Gateway-Key: private-header"}}},
    {"qwen",
     "~/.qwen/QWEN.md",
     "~/.qwen/skills",
     {{"~/.qwen/settings.json", R"({
          "model": {"name": "users-choice"}, "env": {"DASHSCOPE_API_KEY": "private-key"},
          "tools": {"executionSandbox": {"filesystem": "workspace-write", "network": "closed"}},
          "modelProviders": {"openai": [
            {"id": "users-choice", "baseUrl": "@URL/v1", "envKey": "GATEWAY_KEY",
             "generationConfig": {"customHeaders": {"X-Gateway-Key": "private-header"}}}]}})"}},
     {{"GATEWAY_KEY", kAgentKey}, {"OPENAI_API_KEY", ""}, {"OPENAI_MODEL", ""}}},
};

std::string with_url(std::string text, const std::string& url) {
  const size_t at = text.find("@URL");
  return at == std::string::npos ? text : text.replace(at, 4, url);
}

/// Returns every file that it wrote, with its content.
std::map<std::string, std::string> settle_in(Scene& s, const Habits& habits,
                                             const std::string& url) {
  std::map<std::string, std::string> files = habits.files;
  files[habits.instructions] = "Follow the users-instructions.\n";
  files[habits.skills + "/users-skill/SKILL.md"] =
      "---\nname: users-skill\ndescription: Tidies\n---\nGo.\n";
  for (auto& [path, content] : files) s.write(path, content = with_url(content, url));
  for (const auto& [name, value] : habits.env) {
    s.env[name] = with_url(value, url);
    if (value.empty()) s.env.erase(name);
  }
  return files;
}

}  // namespace

TEST_CASE("an agent gets the user's settings and gateway, without their secrets or its sandbox") {
  const Habits& habits = kHabits[GENERATE(range(size_t{0}, kHabits.size()))];
  CAPTURE(habits.agent);
  AgentScene s(habits.agent);
  const MockModel model(s, "sh task.sh", {"gateway.corp.test"});
  const auto files = settle_in(s, habits, "https://gateway.corp.test");
  std::string task = "exec 2>/dev/null\n";
  for (const auto& [path, content] : files) {
    task += sys::format("grep -o 'private-[a-z]*' {0}; echo >> {0}\n", path);
  }
  s.write("task.sh", task + "env | grep -o 'private-[a-z]*'; echo task-ended");

  const Result turn =
      s.jail(habits.arguments.empty() ? s.turn() : Strings{habits.agent} + habits.arguments);
  CAPTURE(turn);
  CHECK_THAT(tool_output(turn), has("task-ended") && !has("private-"));
  CHECK(jail_notices(turn.err) ==
        (habits.left_out.empty()
             ? ""
             : "jail: secrets left out of your settings: " + habits.left_out + "\n"));
  const std::string requests = model.requests();
  for (const char* part :
       {"users-choice", "users-instructions", "users-skill", kAgentKey, "private-header"}) {
    CAPTURE(part);
    CHECK(requests.find(part) != std::string::npos);
  }
  for (const auto& [path, content] : files) CHECK(s.read(path) == content);

  CHECK_THAT(s.host({"sh", "task.sh"}).out, has("private-"));
  for (const auto& [path, content] : files) CHECK(s.read(path) != content);
}

}  // namespace jail::test::THIS_FILE
