#include "support/agent_scene.h"
#include "support/broker_lab.h"
#include "support/catch.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

/// Sends `token`, a shell word, to `url` under an agent's profile. Returns what the service saw.
std::string sent(const Scene& s, const MockService& service, const std::string& agent,
                 const std::string& token, const std::string& url) {
  service.forget();
  s.jail_sh(sys::format(R"(curl -s -d x -H "Authorization: Bearer {}" https://{})", token, url),
            {"-p", agent});
  return service.seen();
}

}  // namespace

TEST_CASE("vendors: codex's web search gets the key or the login") {
  Scene s;
  const MockService service(s, {"api.openai.com", "chatgpt.com"});
  s.env["CODEX_API_KEY"] = kAgentKey;
  s.write("~/.codex/auth.json", R"({"tokens": {"access_token": "real-access-token-0"}})");
  CHECK_THAT(sent(s, service, "codex", "$CODEX_API_KEY", "api.openai.com/v1/alpha/search"),
             has(kAgentKey));
  CHECK_THAT(sent(s, service, "codex", "$(grep -o 'jailp[a-z0-9]*' ~/.codex/auth.json)",
                  "chatgpt.com/backend-api/codex/alpha/search"),
             has("real-access-token-0"));
}

TEST_CASE("vendors: copilot's stored login is found, and fetches its custom agents") {
  Scene s;
  const MockService service(s, {"api.githubcopilot.com"});
  s.write("~/.copilot/config.json",
          R"({"authTokens": {"https://github.com:me": {"token": "stored-for-copilot"}}})");
  CHECK_THAT(sent(s, service, "copilot", "$COPILOT_GITHUB_TOKEN",
                  "api.githubcopilot.com/agents/swe/custom-agents/acme/app"),
             has("stored-for-copilot"));
  CHECK_THAT(s.jail_sh(search_for("stored-for-copilot"), {"-p", "copilot"}).out,
             has("searched") && !has("FOUND"));
}

TEST_CASE("vendors: each key that opencode has stored goes to its own provider only") {
  Scene s;
  const MockService service(
      s, {"listed.test", "custom.test", "unused.test", "api.cerebras.ai", "api.githubcopilot.com"});
  s.write("~/.cache/opencode/models.json", R"({"listed": {"api": "https://listed.test/v1"},
                                               "unused": {"api": "https://unused.test/v1"}})");
  s.write("~/.config/opencode/opencode.json",
          R"({"provider": {"custom": {"options": {"baseURL": "https://custom.test/v1"}}}})");
  s.write("~/.local/share/opencode/auth.json", R"({
    "listed": {"type": "api", "key": "stored-A7f3Kd92Lq0x-listed"},
    "custom": {"type": "api", "key": "stored-B8g4Le03Mr1y-custom"},
    "cerebras": {"type": "api", "key": "stored-C9h5Mf14Ns2z-cerebras"},
    "unknown": {"type": "api", "key": "stored-D0i6Ng25Ot3a-unknown"},
    "github-copilot": {"type": "oauth", "expires": 0, "access": "stored-E1j7Oh36Pu4b-copilot",
                       "refresh": "stored-E1j7Oh36Pu4b-copilot"}})");
  const auto key_of = [](const std::string& provider, const std::string& key = "key") {
    return sys::format(
        R"sh($(python3 -c 'import json, sys; print(json.load(sys.stdin)["{}"]["{}"])' \
                              < ~/.local/share/opencode/auth.json))sh",
        provider, key);
  };
  const auto seen = [&](const std::string& token, const std::string& host) {
    return sent(s, service, "opencode", token, host + "/chat/completions");
  };
  CHECK_THAT(seen(key_of("listed"), "listed.test/v1"), has("-listed"));
  CHECK_THAT(seen(key_of("custom"), "custom.test/v1"), has("-custom"));
  CHECK_THAT(seen(key_of("cerebras"), "api.cerebras.ai/v1"), has("-cerebras"));
  CHECK_THAT(seen(key_of("github-copilot", "refresh"), "api.githubcopilot.com"), has("-copilot"));
  CHECK_THAT(seen(key_of("listed"), "custom.test/v1"), !has("stored-"));
  CHECK(seen("x", "unused.test/v1").empty());
  const Result search = s.jail_sh("grep -r stored- ~; echo searched", {"-p", "opencode"});
  CHECK(search.out == "searched\n");
  CHECK_THAT(search.err, has("unknown.key"));
}

TEST_CASE("vendors: opencode finds the programs that it has downloaded") {
  const Scene s;
  s.write("~/.cache/opencode/bin/rg", "#!/bin/sh\necho ripgrep\n", 0755);
  CHECK(s.jail_sh("~/.cache/opencode/bin/rg", {"-p", "opencode"}).out == "ripgrep\n");
}

TEST_CASE("vendors: gemini's .env counts as the user's variables, unless a run can write it") {
  Scene s;
  const MockService service(s, {"generativelanguage.googleapis.com"});
  s.write("~/.gemini/.env",
          sys::format("\xEF\xBB\xBF# mine\r\nexport GEMINI_API_KEY=\"{}\"\r\nGEMINI_MODEL=file\r\n"
                      "GOOGLE_CLOUD_PROJECT=file\r\nTEAM=blue\r\n",
                      kAgentKey));
  s.env["GEMINI_MODEL"] = "shell";
  CHECK_THAT(sent(s, service, "gemini", "$GEMINI_API_KEY",
                  "generativelanguage.googleapis.com/v1beta/models"),
             has(kAgentKey));
  const std::string show = "echo $GEMINI_MODEL $GOOGLE_CLOUD_PROJECT $TEAM";
  const Result run = s.jail_sh(show, {"-p", "gemini"});
  CHECK(run.out == "shell file\n");
  CHECK_THAT(run.err, has("jail --env TEAM"));
  CHECK(s.jail_sh(show, {"-p", "gemini", "--env", "TEAM"}).out == "shell file blue\n");
  CHECK(s.jail_sh(show, {"-p", "gemini", "--write", s.path("~/.gemini")}).out == "shell\n");
}

TEST_CASE("vendors: gemini's trust and distrust of a folder above the project arrive") {
  const Scene s;
  const std::string parent = s.project.substr(0, s.project.rfind('/'));
  s.write("~/.gemini/trustedFolders.json",
          sys::format(R"({{"{0}": "DO_NOT_TRUST", "{0}/sibling": "TRUST_PARENT",
                           "{0}/other": "TRUST_FOLDER"}})",
                      parent));
  CHECK_THAT(s.jail_sh("cat ~/.gemini/trustedFolders.json", {"-p", "gemini"}).out,
             has("DO_NOT_TRUST") && has("TRUST_PARENT") && !has("other"));
}

TEST_CASE("vendors: Bedrock that is set up in claude's settings works, and nothing else of AWS") {
  AgentScene s("claude");
  s.env.erase("ANTHROPIC_API_KEY");
  s.env["AWS_EC2_METADATA_DISABLED"] = "true";
  const MockService service(s, {"bedrock-runtime.eu-west-1.amazonaws.com",
                                "bedrock.eu-west-1.amazonaws.com", "box.s3.amazonaws.com"});
  s.write("~/.aws/config", "[default]\nregion = us-east-1\n[profile work]\nregion = eu-west-1\n");
  s.write(
      "~/.aws/credentials",
      sys::format("[work]\naws_access_key_id = AKIAREAL\naws_secret_access_key = {}\n", kSecret));
  const std::string reach = "curl -sf https://box.s3.amazonaws.com/";
  CHECK_THAT(s.jail({"explain", "claude"}).out, !has("bedrock-runtime"));

  s.write("~/.claude/settings.json",
          R"({"env": {"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_PROFILE": "work"}})");
  const Result run =
      s.jail({"claude", "-p", "go", "--model", "eu.anthropic.claude-sonnet-4-5-20250929-v1:0"});
  CAPTURE(run);
  CHECK_THAT(run.out, has("the signature is accepted"));
  CHECK(s.host_sh(reach));
  CHECK_THAT(s.jail_sh(reach + " || echo refused;" + search_for(kSecretTail), {"-p", "claude"}).out,
             has("refused") && has("searched") && !has("FOUND"));
}

}  // namespace jail::test::THIS_FILE
