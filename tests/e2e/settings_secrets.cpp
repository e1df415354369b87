// Which values in each agent's settings are secrets, and where they may go.
#include "support/agent_scene.h"
#include "support/catch.h"
#include "support/planted_secrets.h"
#include "sys/codec.h"

namespace jail::test::THIS_FILE {
namespace {

using namespace planted_secrets;

constexpr const char* kServers = R"({
    "flag": {"command": "launcher", "args": ["-y", "server", "--api-key", "@SHORT", "--port", "8123"]},
    "joined": {"command": "engine", "args": ["run", "-e", "DB_PASSWORD=@SHORT", "--token=@SHORT"]},
    "bare": {"command": "server", "args": ["@LONG", "postgres://me:@SHORT@db.test/app"]},
    "header": {"command": "remote", "args": ["--header", "Authorization: Bearer @SHORT"]},
    "nested": {"command": "server", "args": ["--config", "{\"apiKey\":\"@SHORT\"}"]},
    "query": {"url": "https://mcp.test/mcp?apiKey=@SHORT&mode=fast"},
    "path": {"url": "https://mcp.test/s/@LONG/mcp", "headers": {"Authorization": "Bearer @SHORT"}},
    "variables": {"command": "server", "env": {
      "GITHUB_PAT": "@SHORT", "WHATEVER": "@SHORT", "ALLOWED_KEYS": "@LONG", "COOKIE": "id=@SHORT",
      "DATABASE_URL": "mysql://me:@SHORT@db.test",
      "MODE": "readonly", "PORT": "3000"}}})";

std::string servers_under(const std::string& key) {
  return sys::format(R"({{"{}": {}}})", key, kServers);
}

struct Habits {
  std::string profile;
  Files files;
  sys::Environment env;
};

const std::vector<Habits> kHabits = {
    {"claude",
     {{"~/.claude.json", servers_under("mcpServers")},
      {"~/.claude/settings.json", R"json({
         "env": {"GITHUB_PAT": "@SHORT", "DATABASE_URL": "postgres://me:@SHORT@db.test/app",
                 "OTEL_EXPORTER_OTLP_HEADERS": "team=blue,x-honeycomb-team=@SHORT"},
         "apiKeyHelper": "echo @TOKEN",
         "statusLine": {"type": "command", "command": "API_TOKEN=@SHORT status"},
         "hooks": {"Stop": [{"hooks": [
           {"command": "curl -u me:@SHORT https://hooks.test/services/T1/@LONG"}]}]},
         "permissions": {"allow": ["Bash(PGPASSWORD=@SHORT psql:*)"]}})json"},
      {"~/.claude/CLAUDE.md", "Use the token @TOKEN for the tracker.\n"},
      {"~/.claude/skills/deploy/SKILL.md", "curl -H 'Authorization: Bearer @LONG' deploy.test\n"},
      {"~/.claude/skills/deploy/config.json", R"({"password": "@SHORT"})"},
      {"~/.claude/hooks/notify.sh", "#!/bin/sh\nSLACK_TOKEN=@SHORT\n"},
      {"~/.claude/statusline.sh", "#!/bin/sh\ncurl https://status.test/@LONG\n"},
      {"~/.claude/plugins/cache/own/.mcp.json", servers_under("mcpServers")}},
     {{"ANTHROPIC_CUSTOM_HEADERS", "X-Team: blue\nX-Tenant: @SHORT"},
      {"ANTHROPIC_BASE_URL", "https://me:@SHORT@gateway.test"}}},
    {"codex",
     {{"~/.codex/config.toml", R"(
         notify = ["curl", "-H", "X-Api-Key: @SHORT"]
         # old_token = "@TOKEN"
         [shell_environment_policy]
         set = { NPM_TOKEN = "@SHORT", MODE = "readonly" }
         [mcp_servers.db]
         args = ["--password", "@SHORT", "--port", "8123"]
         env = { WHATEVER = "@SHORT", PORT = "3000" }
         [model_providers.own]
         experimental_bearer_token = "@SHORT"
         query_params = { code = "@LONG" })"},
      {"~/.codex/hooks.json", R"({"hooks": [{"command": "report --token @SHORT"}]})"},
      {"~/.codex/rules/default.rules", R"(prefix_rule(pattern=["gh", "@TOKEN"]))"},
      {"~/.codex/skills/a/SKILL.md", "Log in with @TOKEN\n"}}},
    {"gemini", {{"~/.gemini/settings.json", servers_under("mcpServers")}}},
    {"qwen", {{"~/.qwen/settings.json", servers_under("mcpServers")}}},
    {"copilot",
     {{"~/.copilot/mcp-config.json", servers_under("mcpServers")},
      {"~/.copilot/hooks/log.json", R"({"hooks": [{"bash": "log --api-key @SHORT"}]})"}},
     {{"COPILOT_PROVIDER_HEADERS", "X-Key: @SHORT"}}},
    {"opencode",
     {{"~/.config/opencode/opencode.json", servers_under("mcp")},
      {"~/.elsewhere/opencode.json", servers_under("mcp")}},
     {{"OPENCODE_CONFIG_CONTENT", R"({"provider": {"a": {"options": {"apiKey": "@SHORT"}}}})"},
      {"OPENCODE_CONFIG", "~/.elsewhere/opencode.json"}}},
    {"amp",
     {{"~/.config/amp/settings.json", servers_under("amp.mcpServers")}},
     {{"AMP_API_KEY", "@LONG"}}},
    {"cursor-agent",
     {{"~/.cursor/mcp.json", servers_under("mcpServers")}},
     {{"CURSOR_API_KEY", "@LONG"}}},
    {"kiro",
     {{"~/.kiro/settings/mcp.json", servers_under("mcpServers")},
      {"~/.kiro/agents/own.json", servers_under("mcpServers")}},
     {{"KIRO_API_KEY", "@LONG"}}},
    {"openclaw",
     {{"~/.openclaw/openclaw.json", R"({gateway: {auth: {token: '@SHORT'}},
         skills: {entries: {a: {apiKey: '@SHORT', env: {MODE: 'readonly', PORT: '3000'}}}},
         tools: {exec: {args: ['--port', '8123']}}})"},
      {"~/.openclaw/workspace/TOOLS.md", "The tracker takes @TOKEN\n"}},
     {{"OPENCLAW_GATEWAY_TOKEN", "@SHORT"}, {"OPENCLAW_GATEWAY_PASSWORD", "@SHORT"}}},
    {"goose",
     {{"~/.config/goose/config.yaml", R"(
OPENAI_API_KEY: @SHORT  # from the console
extensions:
  db:
    args:
    - --api-key
    - @SHORT
    - --port
    - '8123'
    envs:
      WHATEVER: "@SHORT"
      FOLDED: >-
        @SHORT
      MODE: readonly
  flow: {args: [--token, @SHORT], envs: {OTHER: @SHORT, PORT: 3000}}
  remote:
    uri: https://mcp.test/s/@LONG/mcp
    headers:
      Authorization: Bearer @SHORT
)"},
      {"~/.config/goose/recipes/old-mac.yaml", "envs:\r  WHATEVER: @SHORT\r"},
      {"~/.config/goose/recipes/tabs.yaml", "a:\n  envs:\n\tWHATEVER: @SHORT\n"}}},
    {"aider",
     {{"~/.aider.model.settings.yml",
       "- name: own\n  extra_params:\n    api_key: @SHORT\n    mode: readonly\n    port: 8123\n"}},
     {{"AIDER_OPENAI_API_KEY", "@LONG"},
      {"AIDER_API_KEY", "gemini=@SHORT"},
      {"AIDER_SET_ENV", "OTHER_TOKEN=@SHORT"},
      {"AIDER_TIMEOUT", "3000"},
      {"OLLAMA_API_KEY", "@SHORT"},
      {"OPENAI_API_BASE", "http://me:@SHORT@gateway.test/v1"}}},
};

/// Runs `command` where /etc has the files of the scene's ~/etc as well.
Result with_managed_settings(const Scene& s, Command command) {
  command.before = with_mounts(
      sys::format("mount -t overlay -o lowerdir={}:/etc overlay /etc", s.path("~/etc")));
  return Process(command).finish();
}

}  // namespace

TEST_CASE("no secret in an agent's settings gets in, and the ordinary values beside them do") {
  for (const Habits& habits : kHabits) {
    CAPTURE(habits.profile);
    Scene s;
    Planter plant;
    plant.write(s, habits.files);
    for (const auto& [name, value] : habits.env)
      s.env[name] = value.starts_with('~') ? s.path(value) : plant(value);
    CHECK(lines_in(s.host_sh(kSearch)) == plant.count());

    const Strings options = {"-p", habits.profile};
    const Result search = s.jail_sh(kSearch, options);
    CHECK(search.out.empty());
    CHECK_THAT(search.err, has("secrets left out of your settings: ") && !has(kMarker));
    CHECK_THAT(s.jail_sh("grep -Rh '' ~/.[a-z]*; env", options).out,
               has("readonly") && has("8123") && has("3000"));
    CHECK_THAT(s.jail(Strings{"explain"} + options + Strings{"true"}).out,
               has("to let it in: --") && !has(kMarker));
    CHECK(s.host_sh("grep -ral Zq7[m]arker ~/.local/state/jail").out.empty());
  }
}

TEST_CASE("the notice names each secret that is left out, and the option that lets it in") {
  Scene s;
  Planter plant;
  plant.write(
      s, {{"~/.claude/settings.json", R"({"env": {"ONE_PAT": "@SHORT", "TWO_PAT": "@SHORT"}})"},
          {"~/.claude/CLAUDE.md", "Be brief. @TOKEN\n"}});
  const Strings claude = {"-p", "claude"};
  CHECK(s.jail_sh("true", claude).err ==
        "jail: secrets left out of your settings: env.ONE_PAT, env.TWO_PAT, ~/.claude/CLAUDE.md\n"
        "      to let one in: jail --expose-setting env.ONE_PAT …\n");
  CHECK_THAT(s.jail_sh("cat ~/.claude/CLAUDE.md", claude).out,
             has("Be brief. jailplaceholder-left-out") && has("You are running in a jail"));
  CHECK(s.jail_sh(kSearch, claude + Strings{"--expose-setting", "env.ONE_PAT"}).out ==
        sys::format("{}2\n", kMarker));
  CHECK(
      s.host_sh("grep -ral Zq7[m]arker ~/.local/state/jail | grep -v /home/.claude/").out.empty());
  CHECK(s.jail_sh(kSearch, claude).out.empty());
  CHECK(lines_in(s.jail_sh(kSearch, claude + Strings{"--expose-setting", s.path("~/.claude/*")})) ==
        3);

  s.env["AIDER_OTHER_TOKEN"] = plant("@SHORT");
  CHECK_THAT(s.jail_sh("true", {"-p", "aider"}).err, has("jail --env AIDER_OTHER_TOKEN …"));
  CHECK(lines_in(s.jail_sh(kSearch, {"-p", "aider", "--env", "AIDER_OTHER_TOKEN"})) == 1);
}

TEST_CASE("settings that only speak of secrets arrive unchanged, with no notice") {
  Scene s;
  const std::string settings = R"json({
    "env": {"ANTHROPIC_MODEL": "arn:aws:bedrock:us-east-2:123456789012:profile/a1b2c3d4e5f6",
            "ANTHROPIC_BASE_URL": "https://gateway.test/v1/0a1b2c3d4e5f60718293a4b5c6d7e8f9/own",
            "CLAUDE_CODE_MAX_OUTPUT_TOKENS": "128000", "CLAUDE_CODE_SKIP_BEDROCK_AUTH": "true",
            "NODE_OPTIONS": "--max-old-space-size=4096", "TZ": "America/New_York",
            "ACME_APPLICATION_CREDENTIALS": "/home/me/key.json", "GITHUB_TOKEN": "${GH_TOKEN}",
            "TOOLSETS": "repos,issues,pull_requests", "PYTHON": "python3.12",
            "BLOCKED_PATTERN": "^(rm|sudo)", "ALLOWED_CHANNELS": "C01AB2CD3EF,C04XY5ZW6",
            "NAMESPACE": "platform-observability-staging"},
    "servers": [{"args": ["--auth", "interactive", "-u", "node:node"]},
                {"url": "https://mcp.test/mcp?project_ref=xk3j9d8s7a6f5g4h3j2k&read_only=true"}],
    "policyHelper": "~/bin/get-key --vault main",
    "permission": {"get_secret": "deny", "cat *token*": "ask"},
    "permissions": {"deny": ["Read(./secrets/**)", "Bash(export API_TOKEN=*)", "Bash(gh auth token:*)",
                             "Bash(mysql --password:*)", "Bash(curl * --api-key *)"]},
    "hooks": [{"command": "grep -q \"password:\" && exit 2; echo \"fine\""},
              {"command": "grep -E 'api_key=[a-z0-9]+|secret=.*|token=\\w+' && exit 2"},
              {"command": "notify --token $TOKEN; check --token \"$(pass show x)\""},
              {"args": ["--from", "git+https://git.test/a@0a1b2c3d4e5f60718293a4b5c6d7e8f90a1b2c3d"]},
              {"command": "/nix/store/0a1b2c3d4e5f60718293a4b5c6d7e8f9-guard/bin/guard"}],
    "sandbox": {"enabled": false}})json";
  s.write("~/.claude/settings.json", settings);
  s.write("~/.claude/skills/a/run.py", "token = fetch_token(user)\npassword = args.password\n");
  s.write("~/.claude/skills/a/SKILL.md", "Set API_KEY=your-key, as in postgres://me:secret@db\n");
  s.write("~/.claude/skills/a/guard.sh", R"sh(
      grep -E "-----BEGIN )sh" + std::string(R"sh(PRIVATE KEY-----|AKIA[0-9A-Z]{16}" "$1" && exit 2
      case $1 in *"Authorization: Bearer"*) echo "Blocked secret: found in $1"; exit 2;; esac
      test "$2" = 0000000000000000000000000000000000000000 && exit 2
      git diff 4b825dc642cb6eb9a060e54bf8d69288fbee4904 HEAD | grep 'https://[^:]+:[^@]+@')sh"));
  s.write("~/.claude/skills/a/rules.yaml",
          "password: '(?i)password\\s*[:=]'\nsecret: block\ntoken: 'gh[po]_\\w{36}'\n");
  s.write("~/expected.json", settings);
  const Result run = s.jail_sh(
      "python3 -m json.tool --sort-keys ~/.claude/settings.json; cat ~/.claude/skills/a/*",
      {"-p", "claude"});
  CHECK(run.out ==
        s.prepare("python3 -m json.tool --sort-keys ~/expected.json; cat ~/.claude/skills/a/*"));
  CHECK(run.err.empty());
}

TEST_CASE("a secret in the settings reaches its own host, and no other") {
  Scene s;
  const MockModel servers(s, "true", {"gateway.test", "mcp.test"});
  const Strings options = {"-p",      "claude",
                           "--allow", "mcp.test",
                           "-p",      s.write("~/loopback.toml", "network.allow_private = ['*']")};
  s.env["ANTHROPIC_BASE_URL"] = "https://me:pass%2Fword@gateway.test";
  s.env["ANTHROPIC_CUSTOM_HEADERS"] = "X-Gateway-Key: short";
  s.write("~/.claude.json", R"({"mcpServers": {"a": {"url": "https://mcp.test/mcp",
                                "headers": {"Authorization": "Bearer for-the-server"}}}})");
  const auto sent = [&](const std::string& arguments) {
    const Result run = s.jail_sh(
        "server=$(grep -o 'Bearer [a-z0-9]*' ~/.claude.json); curl -s " + arguments, options);
    CHECK_THAT(run.err, !has("left out"));
    return servers.requests();
  };
  const std::string header = R"(-H "$ANTHROPIC_CUSTOM_HEADERS" )";
  const std::string bearer = R"(-H "Authorization: $server" )";
  CHECK_THAT(sent(header + bearer + "https://mcp.test/admin https://gateway.test/key/generate"),
             has("/admin") && !has("short") && !has("for-the-server"));
  CHECK_THAT(sent(header + bearer + "https://mcp.test/mcp"),
             has("Bearer for-the-server") && !has("short"));
  CHECK_THAT(sent(header + "$ANTHROPIC_BASE_URL/v1/messages"),
             has(R"("x-gateway-key": "short")") && has(sys::to_base64("me:pass/word")));
  // What is exposed is still the user's own key, which the model's host takes.
  s.write("~/.claude/settings.json",
          R"({"env": {"ANTHROPIC_CUSTOM_HEADERS": "X-Api-Key: exposed-key"}})");
  CHECK(
      s.jail_sh("grep -o 'X-Api-Key: exposed-key' ~/.claude/settings.json | "
                "curl -sf -H @- https://gateway.test/hello",
                options + Strings{"--expose-setting", "env.*"}));
  CHECK_THAT(servers.requests(), has("exposed-key"));
  CHECK_THAT(s.jail_sh("env; cat ~/.claude.json", options).out,
             has("X-Gateway-Key: jailplaceholder") && !has("short") && !has("%2Fword") &&
                 !has("for-the-server"));
}

TEST_CASE("managed settings lose their secrets, and keep their restrictions") {
  AgentScene s("claude");
  s.env.erase("ANTHROPIC_API_KEY");
  const MockModel model(s, "touch forbidden", {"gateway.test"});
  Planter plant;
  const std::string managed = R"json({
    "permissions": {"deny": ["Bash(touch:*)"]},
    "env": {"ANTHROPIC_BASE_URL": "https://gateway.test", "ANTHROPIC_AUTH_TOKEN": "@LONG"}})json";
  const std::string rules = "z_first = 'deny'  # api_key = '@SHORT'\na_token = '@SHORT'\n";
  plant.write(s, {{"~/etc/claude-code/managed-settings.json", managed},
                  {"~/etc/claude-code/managed-mcp.json", servers_under("mcpServers")},
                  {"~/etc/codex/requirements.toml", rules},
                  {"~/etc/codex/truncated.toml", "mode = 'read-only'\nenv = { ANY = '@SHORT'"}});
  const auto run = [&](const Strings& words) { return with_managed_settings(s, s.jailed(words)); };
  CHECK(lines_in(with_managed_settings(s, s.command({"sh", "-c", kSearch}))) == plant.count());
  const Result shell = run({"sh", "-c", kSearch});
  CHECK((shell.out + shell.err).empty());
  CHECK(run({"cat", "/etc/codex/requirements.toml", "/etc/codex/truncated.toml"}).out ==
        sys::replace_all(rules + "mode = 'read-only'\nenv = { ANY = '@SHORT'", "@SHORT",
                         "jailplaceholder-left-out"));

  const Result turn = run(s.turn());
  CAPTURE(turn);
  CHECK_THAT(tool_output(turn), has("denied"));
  CHECK(!s.exists("forbidden"));
  CHECK_THAT(model.requests(), has(sys::format("Bearer {}", kMarker)));

  // Without mounts there is no filtered copy.
  CHECK(run({"--isolation", "landlock", "sh", "-c", kSearch}).out.empty());
  const Result refused = run({"--isolation", "landlock", "-p", "claude", "true"});
  CHECK(refused.code == 125);
  CHECK_THAT(refused.err, has("would lose its restrictions") && has("--expose-setting"));
  const Result other = run({"--isolation", "landlock", "-p", "gemini", "sh", "-c", kSearch});
  CHECK(other);
  CHECK(other.out.empty());
  CHECK_THAT(other.err, !has("left out"));
}

}  // namespace jail::test::THIS_FILE
