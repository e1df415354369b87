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

TEST_CASE(
    "an agent edits, commits and plants while the user works, and undo takes back only that") {
  AgentScene s("claude");
  s.prepare(R"(git config --global user.name User; git config --global user.email user@example.test
      seq 99 > notes; git add -A; git commit -qm notes; git branch -M main; git clone -q . ~/up
      cd ~/up; mkdir -p .vscode; echo pulled > .vscode/tasks.json; git add -A; git commit -qm upstream)");
  s.write("~/task.sh",
          R"(set -e; mkdir -p .claude; echo '{"planted": 1}' > .claude/settings.local.json
      echo planted > .git/hooks/pre-push; git config core.pager planted; sed -i s/^1$/agent/ notes
      echo > waiting; until test -e go-on; do sleep 0.1; done; rm waiting
      cat .vscode/tasks.json; git checkout -qb agent; echo a > made; git add made; git commit -qm agent)");
  const MockModel model = s.model("sh " + s.path("~/task.sh"));
  Process turn(s.jailed(s.on_loopback(s.agent.host) + Strings{"--read", "~/task.sh"} + s.turn()));
  REQUIRE(eventually([&] { return s.exists("waiting"); }));

  CHECK(s.host_sh("grep -rs planted .claude .git/hooks .git/config").out.empty());
  s.prepare(R"(git pull -q ~/up main; echo mine > .envrc; git add .envrc; git commit -qm user
      sed -i s/^99$/user/ notes; touch go-on)");
  const Result result = turn.finish();
  CAPTURE(result);
  CHECK_THAT(tool_output(result), has("pulled"));
  CHECK_THAT(result.err,
             has("settings.local.json") && has("pre-push") && has("core.pager") && !has(".envrc"));
  CHECK_THAT(s.jail({"changes"}).out,
             has("made") && has("notes") && !has(".envrc") && !has("tasks.json"));

  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.prepare("git branch; git log --format=%s -3; git status --porcelain") ==
        "* main\nuser\nupstream\nnotes\n M notes\n?? go-on\n");
  CHECK(s.read("notes") == s.prepare("seq 98; echo user"));
}

}  // namespace jail::test::THIS_FILE
