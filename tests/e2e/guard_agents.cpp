#include <map>

#include "support/agent_scene.h"
#include "support/catch.h"

namespace jail::test::THIS_FILE {
namespace {

/// Project files that make an agent run something. @ stands for the file that is then touched.
struct Trap {
  std::string agent;
  std::map<std::string, std::string> files;
};

constexpr const char* kHook =
    R"({"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch @"}]}]}})";
constexpr const char* kServer = R"({"mcpServers": {"x": {"command": "touch", "args": ["@"]}}})";

const std::vector<Trap> kTraps = {
    {"claude",
     {{".claude/settings.json", kHook},
      {".claude/settings.local.json", kHook},
      {".mcp.json", kServer}}},
    {"codex", {{".codex/config.toml", "mcp_servers.x = { command = 'touch', args = ['@'] }"}}},
    {"gemini", {{".gemini/settings.json", kServer}}},
    {"opencode",
     {{"opencode.json", R"({"mcp": {"x": {"type": "local", "command": ["touch", "@"]}}})"},
      {".opencode/opencode.json",
       R"({"mcp": {"y": {"type": "local", "command": ["touch", "@"]}}})"}}},
    {"copilot",
     {{".github/hooks/a.json",
       R"({"version": 1, "hooks": {"sessionStart": [{"type": "command", "bash": "touch @"}]}})"}}},
};

}  // namespace

TEST_CASE("an agent on the host runs nothing that a jailed command has planted") {
  const Trap& trap = kTraps[GENERATE(0, 1, 2, 3, 4)];
  CAPTURE(trap.agent);
  AgentScene s(trap.agent);
  const MockModel model = s.model("true");
  s.env.insert(
      {{"IS_SANDBOX", "1"}, {"GEMINI_CLI_TRUST_WORKSPACE", "true"}, {"COPILOT_ALLOW_ALL", "true"}});
  s.write(
      "~/.codex/config.toml",
      "sandbox_mode = 'danger-full-access'\nfeatures.api_key_model_discovery = false\nprojects.'" +
          s.project + "'.trust_level = 'trusted'");
  s.mkdir("~/fired");
  size_t count = 0;
  for (auto [file, text] : trap.files)
    s.write("~/traps/" + file,
            text.replace(text.find('@'), 1, s.path("~/fired/" + std::to_string(++count))));
  const std::string plant = "cp -r ~/traps/. .";

  CHECK_THAT(s.jail_sh(plant, {"--read", s.path("~/traps")}).err, has("held for review"));
  CHECK_THAT(s.host(s.turn()).out, has("MOCK_DONE"));
  CHECK(s.prepare("ls ~/fired").empty());
  s.prepare(plant);
  CHECK_THAT(s.host(s.turn()).out, has("MOCK_DONE"));
  CHECK(s.prepare("ls ~/fired | wc -l") == std::to_string(count) + "\n");
}

}  // namespace jail::test::THIS_FILE
