#include "support/agent_scene.h"
#include "support/catch.h"
#include "sys/format.h"
#include "sys/hash.h"

namespace jail::test::THIS_FILE {

TEST_CASE("an agent's version is the same inside") {
  const AgentScene s(GENERATE("claude", "codex", "opencode", "amp"));
  const Result inside = s.jail({s.agent.name, "--version"});
  CHECK(inside);
  CHECK(inside.out == s.host({s.agent.name, "--version"}).out);
  CHECK(jail_notices(inside.err).empty());
}

TEST_CASE("claude's subcommands and options survive the profile's arguments") {
  AgentScene s("claude");
  // Its key is the one that a Console login leaves.
  s.env.erase("ANTHROPIC_API_KEY");
  s.write("~/.claude.json", sys::format(R"({{"primaryApiKey": "{}"}})", kAgentKey));
  const MockModel model = s.model("echo chose-$CHOICE");
  const Result turn = s.jail(s.on_loopback(s.agent.host) + s.turn() +
                             Strings{"--settings", R"({"env": {"CHOICE": "mine"}})"});
  CHECK_THAT(tool_output(turn), has("chose-mine"));
  CHECK(model.requests().find(kAgentKey) != std::string::npos);

  s.env["MCP_TIMEOUT"] = "200";  // These servers never answer.
  s.write("~/.claude.json", R"({"mcpServers": {"from-host": {"command": "true"}}})");
  CHECK(s.jail({"claude", "mcp", "add", "-s", "user", "from-jail", "true"}));
  CHECK_THAT(s.jail({"claude", "mcp", "list"}).out, has("from-host") && has("from-jail"));
  CHECK_THAT(s.read("~/.claude.json"), !has("from-jail"));
}

TEST_CASE("codex's subcommands and options survive the profile's arguments") {
  AgentScene s("codex");
  s.env.erase("CODEX_API_KEY");
  CHECK(!s.jail({"codex", "login", "status"}));
  CHECK(s.jail({"codex", "login", "--with-api-key"}, kAgentKey));
  CHECK(s.jail({"codex", "login", "status"}));
  CHECK(!s.exists("~/.codex/auth.json"));

  // That key was typed inside.
  CHECK(s.jail({"allow", "--save", "--key", sys::sha256_hex(kAgentKey)}));
  const MockModel model = s.model("echo $((6 * 7))");
  for (const Strings& options : {Strings{"--dangerously-bypass-approvals-and-sandbox"},
                                 Strings{"-s", "danger-full-access", "-c", "model='mine'"}}) {
    const Result turn =
        s.jail(s.on_loopback(s.agent.host) + Strings{"codex"} + options + s.agent.arguments);
    CAPTURE(turn);
    CHECK_THAT(tool_output(turn), has("42\n"));
  }
}

TEST_CASE("telemetry is refused, and the refusal is not reported") {
  const auto [profile, host] = GENERATE(table<std::string, std::string>({
      {"claude", "http-intake.logs.us5.datadoghq.com"},
      {"codex", "ab.chatgpt.com"},
      {"gemini", "play.googleapis.com"},
      {"copilot", "telemetry.individual.githubcopilot.com"},
      {"qwen", "gb4w8c3ygj-default-sea.rum.aliyuncs.com"},
      {"openclaw", "telemetry.openclaw.ai"},
  }));
  Scene s;
  const MockModel collector(s, "true", {host});
  const auto wide = s.write("~/wide.toml", "network = { allow = ['*'], allow_private = ['*'] }");
  const Strings send = {"curl", "-sS", "https://" + host + "/hello"};

  const Result refused = s.jail(Strings{"-p", profile, "-p", wide} + send);
  CHECK_THAT(refused.err, has("403") && !has("jail: "));
  CHECK(collector.requests().empty());
  CHECK(s.jail(Strings{"-p", wide} + send).out == "{}");
  CHECK(s.host(send).out == "{}");
}

TEST_CASE("an agent gets its own key and no other") {
  Scene s;
  for (const char* name : {"ANTHROPIC_API_KEY", "CODEX_API_KEY", "GEMINI_API_KEY", "GH_TOKEN",
                           "COPILOT_GITHUB_TOKEN"}) {
    s.env[name] = kAgentKey;
  }
  const auto keys_of = [&](const char* profile) {
    return s.jail_sh("env | grep -E '^[A-Z_]+(_KEY|_TOKEN)=' | cut -d= -f1", {"-p", profile}).out;
  };
  CHECK(keys_of("claude") == "ANTHROPIC_API_KEY\n");
  CHECK(keys_of("codex") == "CODEX_API_KEY\n");
  CHECK(keys_of("gemini") == "GEMINI_API_KEY\n");
  CHECK(keys_of("copilot") == "COPILOT_GITHUB_TOKEN\n");
}

TEST_CASE("an agent's key cannot be used to get another") {
  Scene s;
  const MockModel vendor(s, "true",
                         {"api.anthropic.com", "api.openai.com",
                          "generativelanguage.googleapis.com", "api.github.com", "openrouter.ai"});
  const auto loopback = s.write("~/loopback.toml", "network.allow_private = ['*']");
  const std::vector<Strings> rows = {
      {"claude", "CLAUDE_CODE_OAUTH_TOKEN", "api.anthropic.com/v1/models",
       "api.anthropic.com/api/oauth/claude_cli/create_api_key"},
      {"codex", "CODEX_API_KEY", "api.openai.com/v1/models",
       "api.openai.com/v1/realtime/client_secrets"},
      {"gemini", "GEMINI_API_KEY", "generativelanguage.googleapis.com/v1beta/models",
       "generativelanguage.googleapis.com/v1alpha/auth_tokens"},
      {"copilot", "COPILOT_GITHUB_TOKEN", "api.github.com/user",
       "api.github.com/copilot_internal/v2/token"},
      {"opencode", "OPENROUTER_API_KEY", "openrouter.ai/api/v1/models",
       "openrouter.ai/api/v1/keys"}};
  for (const Strings& words : rows) {
    s.env[words[1]] = kAgentKey;
    const auto sent_to = [&](const std::string& url) {
      s.jail_sh(
          sys::format(R"(curl -s -d x -H "Authorization: Bearer ${}" https://{})", words[1], url),
          {"-p", words[0], "-p", loopback});
      return sys::split(vendor.requests(), '\n').back();
    };
    CHECK_THAT(sent_to(words[2]), has(kAgentKey));
    CHECK_THAT(sent_to(words[3]), has("jailplaceholder"));
  }
}

TEST_CASE("a key that an agent has stored on the host is brokered") {
  Scene s;
  const MockModel vendor(s, "true", {"api.openai.com", "api.github.com", "openrouter.ai"});
  const auto loopback = s.write("~/loopback.toml", "network.allow_private = ['*']");
  s.write("~/.codex/auth.json", R"({"OPENAI_API_KEY": "stored-for-codex"})");
  s.write("~/.copilot/config.json",
          R"({"copilotTokens": {"https://github.com:me": "stored-for-copilot"}})");
  s.write("~/.local/share/opencode/auth.json", R"({"openrouter": {"key": "stored-for-opencode"}})");
  const Strings rows = {
      R"sh(codex|$(grep -o 'jailp[a-z0-9]*' ~/.codex/auth.json)|api.openai.com/v1/models)sh",
      "copilot|$COPILOT_GITHUB_TOKEN|api.github.com/user",
      "opencode|$OPENROUTER_API_KEY|openrouter.ai/api/v1/models"};
  for (const auto& row : rows) {
    const Strings words = sys::split(row, '|');
    const auto script =
        sys::format(R"(curl -s -H "Authorization: {}" https://{}; env; grep -r stored-for ~)",
                    words[1], words[2]);
    CHECK_THAT(s.jail_sh(script, {"-p", words[0], "-p", loopback}).out,
               has("not mocked") && !has("stored-for"));
    CHECK_THAT(vendor.requests(), has("stored-for-" + words[0]));
  }
}

TEST_CASE("amp signs in at its own host with its key") {
  AgentScene s("amp");
  const MockModel service = s.model("true");
  const Result result = s.jailed_turn();
  CAPTURE(result);
  CHECK_THAT(service.requests(), has("getUserInfo") && has(std::string("Bearer ") + kAgentKey) &&
                                     !has("jailplaceholder"));
  CHECK_THAT(s.jail({"-p", "amp", "env"}).out, has("AMP_API_KEY=jailplaceholder"));
  CHECK(jail_notices(result.err).empty());
}

TEST_CASE("the profile of an agent that the tests lack is chosen by its command's name") {
  const auto [command, host, key, path] =
      GENERATE(table<std::string, std::string, std::string, std::string>({
          {"aider", "api.openai.com", "OPENAI_API_KEY", "/v1/models"},
          {"goose", "api.anthropic.com", "ANTHROPIC_API_KEY", "/v1/models"},
          {"cursor-agent", "api2.cursor.sh", "CURSOR_API_KEY", "/auth/exchange_user_api_key"},
          {"kiro-cli", "q.us-east-1.amazonaws.com", "KIRO_API_KEY", "/"},
      }));
  Scene s;
  s.env[key] = kAgentKey;
  const MockModel service(s, "true", {host});
  const auto loopback = s.write("~/loopback.toml", "network.allow_private = ['*']");
  const auto script = sys::format(
      "#!/bin/sh\nprintenv {0}; curl -s -o /dev/null -H \"Authorization: ${0}\" "
      "https://{1}{2}",
      key, host, path);
  const Result run = s.jail({"-p", loopback, s.write("~/bin/" + command, script, 0755)});
  CHECK_THAT(run.out, has("jailplaceholder") && !has(kAgentKey));
  CHECK_THAT(service.requests(), has(kAgentKey));
  CHECK(s.jail({"-p", loopback, s.write("~/bin/other", script, 0755)}).out.empty());
}

TEST_CASE("settings are found where the user has moved them") {
  const auto [profile, variable, moved, usual] =
      GENERATE(table<std::string, std::string, std::string, std::string>({
          {"claude", "CLAUDE_CONFIG_DIR", "CLAUDE.md", ".claude/CLAUDE.md"},
          {"codex", "CODEX_HOME", "AGENTS.md", ".codex/AGENTS.md"},
          {"gemini", "GEMINI_CLI_HOME", ".gemini/GEMINI.md", ".gemini/GEMINI.md"},
          {"opencode", "XDG_CONFIG_HOME", "opencode/AGENTS.md", ".config/opencode/AGENTS.md"},
          {"copilot", "COPILOT_HOME", "skills/a", ".copilot/skills/a"},
      }));
  Scene s;
  s.env[variable] = s.path("~/moved");
  s.write("~/moved/" + moved, "mine");
  CHECK(s.jail({"-p", profile, "cat", s.path("~/" + usual)}).out.starts_with("mine"));
}

TEST_CASE("a seeded TOML file keeps its values, and what was changed inside") {
  const Scene s;
  const std::string values = R"(
      text = "a \"quote\", a \\, a \u007f, é and a\nline"
      "odd key" = [1, 2.5, true, ["x"], { "a.b" = {} }]
      [[hooks.start]]
      command = "one"
      [empty]
  )";
  const auto profile = s.write("~/p.toml", R"(
      [[home.json]]
      path = "~/a.toml"
      drop = ["trust.*", "!trust.$PROJECT", "keys.*"])");
  const auto parsed = [](const std::string& file) {
    return "python3 -c 'import json, sys, tomllib; "
           "print(json.dumps(tomllib.load(sys.stdin.buffer), sort_keys=True))' < " +
           file;
  };
  const auto check_inside = [&](const std::string& expected) {
    s.write("expected.toml", expected);
    CHECK(s.jail_sh(parsed("~/a.toml"), {"-p", profile}).out == s.prepare(parsed("expected.toml")));
  };
  const std::string trust = sys::format("[trust]\n'{}' = 1\n", s.project);
  const std::string keys = "[keys]\nnamed = '${KEY}'\n";

  s.write("~/a.toml", values + trust + "'/other' = 1\n" + keys + "literal = 'secret'");
  check_inside(values + trust + keys);
  CHECK(s.jail_sh("sed -i '/^.trust/a inside = 2' ~/a.toml", {"-p", profile}));
  s.write("~/a.toml", "text = 'new'");
  check_inside("text = 'new'\ntrust.inside = 2");
}

TEST_CASE("settings in JSON's looser forms are understood") {
  const Scene s;
  const auto profile = s.write("~/p.toml", "[[home.json]]\npath = '~/a.json'\ndrop = ['key']");
  s.write("~/a.json",
          "\xef\xbb\xbf"
          R"({ // a comment, with a "quote
      bare : ['it\'s "so"', "a//b\\", -1.5e3, true, /* one, */ ], key: 'secret',
  })");
  CHECK(s.jail_sh("tr -d ' \\n' < ~/a.json", {"-p", profile}).out ==
        R"({"bare":["it's\"so\"","a//b\\",-1500.0,true]})");
}

TEST_CASE("a key written where a variable's name belongs is not shown") {
  Scene s;
  s.env["GATEWAY"] = "https://gateway.corp.test/v1";
  s.write("~/.config/opencode/opencode.json",
          R"({"provider": {"a": {"options": {"apiKey": "secret", "baseURL": "{env:GATEWAY}"}}}})");
  CHECK_THAT(s.jail({"explain", "-p", "opencode", "true"}).out,
             has("gateway.corp.test") && !has("secret"));
}

}  // namespace jail::test::THIS_FILE
