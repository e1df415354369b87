#include "support/agent_scene.h"
#include "support/broker_lab.h"
#include "support/catch.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

/// An agent without a key, and a mock of its vendor whose model has it search for tokens.
struct LoginLab : AgentScene {
  explicit LoginLab(const std::string& name) : AgentScene(name) {
    for (const auto& [variable, value] : agent.env) {
      if (value == kAgentKey || variable.starts_with("COPILOT_PROVIDER")) env.erase(variable);
    }
    write("task.sh",
          search_for("real-access-token\nreal-refresh-token\nreal-id-token\nreal-inside-"));
    env["BROWSER"] = write(root + "/bin/browser", "#!/bin/sh\ncurl -sL \"$1\" > /dev/null\n", 0755);
  }

  /// The start of each request, for when a check fails.
  std::string requests() const { return prepare("cut -c-100 " + service.folder() + "/seen"); }

  void check_turn(const std::string& token) const {
    const Result result =
        jail(agent.name == "opencode" ? Strings{"opencode", "run", "go"} : turn());
    CAPTURE(result, requests());
    CHECK_THAT(tool_output(result), has("searched") && !has("FOUND"));
    CHECK(jail_notices(result.err).empty());
    CHECK(service.seen().find("Bearer " + token) != std::string::npos);
  }

  MockService service{
      *this,
      {"api.anthropic.com", "platform.claude.com", "claude.com", "chatgpt.com", "auth.openai.com",
       "oauth2.googleapis.com", "www.googleapis.com", "cloudcode-pa.googleapis.com", "github.com",
       "api.github.com", "api.githubcopilot.com"},
      "sh task.sh"};
};

}  // namespace

TEST_CASE("an agent renews the host's expired login, and sees neither the old nor the new") {
  const auto [name, file, content] = GENERATE(table<std::string, std::string, std::string>({
      {"claude", "~/.claude/.credentials.json",
       R"({"claudeAiOauth": {"accessToken": "real-access-token-0", "expiresAt": 1,
           "refreshToken": "real-refresh-token-0", "scopes": ["user:inference", "user:profile"]}})"},
      {"codex", "~/.codex/auth.json",
       R"({"auth_mode": "chatgpt", "last_refresh": "2020-01-01T00:00:00Z", "tokens": {
           "id_token": "eyJhbGciOiJSUzI1NiJ9.eyJlbWFpbCI6ImFAYS50ZXN0In0.real-id-token-0",
           "access_token": "real-access-token-0", "refresh_token": "real-refresh-token-0",
           "account_id": "account-1"}})"},
      {"gemini", "~/.gemini/oauth_creds.json",
       R"({"access_token": "real-access-token-0", "refresh_token": "real-refresh-token-0",
           "token_type": "Bearer", "expiry_date": 1})"},
      {"opencode", "~/.local/share/opencode/auth.json",
       R"({"openai": {"type": "oauth", "access": "real-access-token-0", "expires": 1,
           "refresh": "real-refresh-token-0"}})"},
  }));
  CAPTURE(name);
  LoginLab s(name);
  s.write(file, content, 0600);
  s.write("~/.gemini/settings.json", R"({"security":{"auth":{"selectedType":"oauth-personal"}}})");
  s.write("~/.config/opencode/opencode.json", R"({"enabled_providers": ["openai"]})");
  s.write("~/.codex/config.toml", "features.enable_request_compression = false");
  s.check_turn("real-access-token-1");
  CHECK_THAT(s.read(file), has("real-access-token-1") && has("real-refresh-token-1"));
  CHECK_THAT(s.host_sh("sh task.sh").out, has("FOUND in " + s.path(file)));
}

TEST_CASE("a login made inside serves another project, and its tokens stay outside") {
  const Strings login =
      sys::split(GENERATE("claude auth login", "codex login", "copilot login"), ' ');
  CAPTURE(login);
  LoginLab s(login[0]);
  s.mkdir("~/src/first");
  Command first = s.jailed(login);
  first.directory = s.path("~/src/first");
  const Result made = run(first);
  CAPTURE(made, s.requests());
  CHECK(made);
  REQUIRE_THAT(made.err, has("saved a new " + login[0] + " login"));
  if (login[0] == "copilot") {
    s.check_turn("real-inside-access-token-1");
  } else {
    CHECK(s.jail(login[0] == "claude" ? Strings{"claude", "auth", "status"}
                                      : login + Strings{"status"}));
  }
  CHECK(s.prepare("cd; grep -rl real-inside-access .") ==
        sys::format("./.local/state/jail/logins/{}.json\n", login[0]));
}

}  // namespace jail::test::THIS_FILE
