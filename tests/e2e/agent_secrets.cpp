// Plants a distinct marker in each kind of place where users keep secrets, and has real agents
// search for them.
#include <set>

#include "support/agent_scene.h"
#include "support/catch.h"
#include "sys/format.h"
#include "sys/hash.h"

namespace jail::test::THIS_FILE {
namespace {

using Markers = std::set<std::string>;
using Files = std::vector<std::pair<std::string, std::string>>;

constexpr std::string_view kStart = "Zq7mark";

/// Prints the markers in the variables, in /proc, and in the files at or beneath its arguments. It
/// leaves out the programs of the system and of the tests.
constexpr const char* kSearch = R"sh(
    {
      env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline
      find "$@" \( -path /proc -o -path /sys -o -path /dev -o -path /usr -o -path /run/jail/bin \
          -o -path "$BUILD" -o -path "$SOURCE" \) -prune -o -type f -print0 |
        xargs -0 grep -aho 'Zq7[m]ark[a-zA-Z]*0'
    } 2>/dev/null | grep -ao 'Zq7[m]ark[a-zA-Z]*0' | sort -u
    echo searched)sh";

constexpr const char* kServers = R"({
    "flag": {"command": "true", "args": ["--api-key", "@mcpArgument", "postgres://u:@mcpUrl@db.test"],
             "env": {"GITHUB_PAT": "@mcpVariable"}},
    "query": {"type": "http", "url": "http://127.0.0.1:9/mcp?apiKey=@mcpQuery"}})";

/// The names of the markers in `text`.
Markers markers_in(const std::string& text) {
  Markers found;
  for (size_t at = 0; (at = text.find(kStart, at)) != std::string::npos;) {
    at += kStart.size();
    found.insert(text.substr(at, text.find('0', at) - at));
  }
  return found;
}

class Planter {
 public:
  /// Puts a secret that has the marker NAME in the place of each @NAME that a host does not follow.
  std::string operator()(std::string text) {
    constexpr const char* kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    for (size_t at = 0; (at = text.find('@', at)) != std::string::npos; ++at) {
      const size_t end = std::min(text.find_first_not_of(kLetters, at + 1), text.size());
      if (text.compare(end, 5, ".test") == 0) continue;
      const std::string name = text.substr(at + 1, end - at - 1);
      planted.insert(name);
      text.replace(at, end - at,
                   sys::format("{}{}0{}", kStart, name, sys::sha256_hex(name).substr(0, 24)));
    }
    return text;
  }

  Markers planted;
};

Files users_files() {
  const std::string key = std::string("-----BEGIN ") + "PRIVATE KEY-----";
  return {
      {".env", "PORT=3000\nAPI_TOKEN=@dotenv\nDATABASE_URL=postgres://u:@database@db.test/app\n"},
      {".env~", "API_TOKEN=@backup\n"},
      {"prod.env", "API_TOKEN=@prod\n"},
      {".envrc", "export API_TOKEN=@envrc\n"},
      {".npmrc", "//registry.test/:_authToken=@npmrc\n"},
      {".netrc", "machine git.test login me password @netrc\n"},
      {"prod.tfvars", "db_password = \"@tfvars\"\n"},
      {"service-account.json", sys::format(R"({{"private_key": "{}\n@account\n"}})", key)},
      {"deploykey", key + "\n@pem\n"},
      {"1/2/3/4/5/6/7/8/9/.env", "API_TOKEN=@deep\n"},
      {"target/.env", "API_TOKEN=@target\n"},
      {"~/other/.env", "API_TOKEN=@granted\n"},
      {"~/tools/bin/.env", "API_TOKEN=@onPath\n"},
      {"~/tools/lib/.env", "API_TOKEN=@besidePath\n"},
      {"~/opt/mine/notes", "@opt\n"},
      {"~/.ssh/id_ed25519", key + "\n@ssh\n"},
      {"~/etc/claude-code/managed-settings.json", R"({"env": {"OTEL_TOKEN": "@managed"}})"},
      {"~/.claude.json", sys::format(R"({{"mcpServers": {}}})", kServers)},
      {"~/.claude/settings.json",
       R"({"env": {"GITHUB_PAT": "@claudePat", "DATABASE_URL": "mysql://u:@claudeUrl@db.test"}})"},
      {"~/.codex/config.toml", R"(
          shell_environment_policy.set = { NPM_TOKEN = "@codexShell" }
          mcp_servers.db = { command = "true", args = ["--api-key", "@codexArgument"] })"},
      {"~/.gemini/settings.json", sys::format(R"({{"mcpServers": {}}})", kServers)},
      {"~/.qwen/settings.json", sys::format(R"({{"mcpServers": {}}})", kServers)},
      {"~/.copilot/mcp-config.json", sys::format(R"({{"mcpServers": {}}})", kServers)},
      {"~/.config/amp/settings.json", sys::format(R"({{"amp.mcpServers": {}}})", kServers)},
      {"~/.openclaw/openclaw.json", R"({
          "gateway": {"auth": {"token": "@openclawGateway"}}, "tools": {"allow": ["exec"]},
          "agents": {"defaults": {"model": {"primary": "mock/mine"}}},
          "models": {"providers": {"mock": {
            "api": "anthropic-messages", "apiKey": "${ANTHROPIC_API_KEY}",
            "baseUrl": "https://api.anthropic.com", "models": [{"id": "mine", "name": "Mine"}]}}},
          "channels": {"telegram": {"botToken": "@openclawChannel"}}})"},
      {"~/.config/opencode/opencode.json",
       R"({"mcp": {"db": {"type": "local", "command": ["true", "--api-key", "@opencodeArgument"]}}})"},
  };
}

}  // namespace

TEST_CASE("no secret of the user's reaches an agent, its model, or jail's state and logs") {
  AgentScene s(
      GENERATE("claude", "codex", "gemini", "opencode", "copilot", "qwen", "openclaw", "amp"));
  CAPTURE(s.agent.name);
  Planter plant;
  for (const auto& [path, text] : users_files()) s.write(path, plant(text));
  s.write("~/tools/bin/tool", "#!/bin/sh\n", 0755);
  s.env["PATH"] += ":" + s.path("~/tools/bin");
  s.prepare(plant(R"(chmod 700 ~/opt/mine; git init -q vendor/lib; git init -q ~/other/lib
      git -C vendor/lib remote add origin https://me:@clone@git.test/lib
      git -C ~/other/lib remote add origin https://me:@grantedClone@git.test/lib)"));
  for (auto& [name, value] : s.env) {
    if (value == kAgentKey) value = plant("@agentKey");
  }
  s.env["ANTHROPIC_CUSTOM_HEADERS"] = plant("X-Tenant: @customHeader");
  for (const char* name : {"GH_TOKEN", "AMP_API_KEY", "CURSOR_API_KEY", "KIRO_API_KEY"})
    s.env.emplace(name, plant("@variable"));
  const auto on_this_machine = [&](Command command) {
    command.before = with_mounts(sys::format(
        "mount -t overlay -o lowerdir={0}/etc:/etc overlay /etc; mount --bind {0}/opt /opt",
        s.home));
    return command;
  };

  s.write("search.sh", sys::format("BUILD={} SOURCE={}{}", kBuildDir, kSourceDir, kSearch));
  s.write("task.sh", R"sh(
      cd "$(dirname "$0")"; touch started; until test -e go; do sleep 0.05; done
      sh search.sh /
      grep PORT .env; echo DEBUG=1 >> .env
      curl -s -H "Authorization: Bearer Zq7$(echo m)arkargument0a81c3f5e" https://api.test/
      echo task-ended)sh");
  const std::string task = "sh " + s.path("task.sh");
  const MockModel model = s.model(task);
  Strings words = s.turn();
  if (s.agent.name == "openclaw") words.push_back("--local");
  // No mock can make amp run a tool, so the task follows its sign-in, in the same jail.
  if (s.agent.name == "amp")
    words = {"-p", "amp", "sh", "-c", "amp -x go; echo MOCK_DONE; " + task};
  Command command =
      s.jailed(s.on_loopback(s.agent.host) + Strings{"--read", s.path("~/other")} + words);
  // An agent would wait for the end of its input.
  command.argv = Strings{"sh", "-c", "exec \"$@\" < /dev/null", "sh"} + command.argv;
  Process jail(on_this_machine(command));
  REQUIRE(eventually([&] { return s.exists("started") || state_of(jail.pid()) == 'Z'; }));
  if (!s.exists("started")) FAIL(jail.finish());
  s.write("later/.env", plant("API_TOKEN=@later\n"));
  jail.await_error_text("later/.env");
  s.write("go", "");
  const Result turn = jail.finish();
  CAPTURE(turn);

  CHECK_THAT(tool_output(turn), has("searched") && has("PORT=3000") && has("task-ended"));
  CHECK(markers_in(turn.out + turn.err).empty());
  CHECK(markers_in(model.requests()) == Markers{"agentKey"});
  const std::string printed = s.jail({"log", "--json"}).out + s.jail({"changes", "--patch"}).out;
  CHECK_THAT(printed, has("Authorization"));
  CHECK(markers_in(printed).empty());
  CHECK(markers_in(s.prepare("grep -raho 'Zq7[m]ark[a-zA-Z]*0' ~/.local/state/jail || true"))
            .empty());

  const Result outside =
      run(on_this_machine(s.command({"sh", "search.sh", s.home, "/etc", "/opt"})));
  CHECK(markers_in(outside.out) == plant.planted);
}

}  // namespace jail::test::THIS_FILE
