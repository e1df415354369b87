#include <csignal>

#include "support/agent_scene.h"
#include "support/catch.h"

namespace jail::test::THIS_FILE {

TEST_CASE("openclaw's gateway serves a client outside, and runs its tools inside") {
  AgentScene s("openclaw");
  const MockModel other(s, "true");
  s.env["OTHER"] = other.url();
  s.env["GATEWAY_KEY"] = kAgentKey;
  s.write("~/.ssh/id_ed25519", "private-key\n", 0600);
  const std::string task = s.write("task.sh", R"(
      echo made > ~/src/app/made.txt
      cat ~/.ssh/id_ed25519
      curl -sf "$OTHER/hello" && echo reached-other
      grep -o 'private-[a-z]*' ~/.openclaw/openclaw.json
      echo "ended-in-${JAIL_SESSION:+jail}"
  )");
  const MockModel model(s, "sh " + task);
  s.write("~/.openclaw/workspace/AGENTS.md", "Follow the users-instructions.\n");
  const std::string settings = R"({
      gateway: {auth: {mode: 'token', token: 'private-gateway'}},
      channels: {telegram: {botToken: 'private-token'}},
      agents: {defaults: {model: {primary: 'local/mine'}, sandbox: {mode: 'all'}}},
      tools: {allow: ['exec']},
      models: {providers: {local: {
        api: 'openai-completions', apiKey: '${GATEWAY_KEY}', models: [{id: 'mine', name: 'Mine'}],
        baseUrl: ')";
  s.write("~/.openclaw/openclaw.json", settings + model.url() + "/v1'}}}}");

  // The gateway and its clients get a token that is good for nothing else.
  s.env["OPENCLAW_GATEWAY_TOKEN"] = "for-this-gateway";
  Process gateway(
      s.jailed({"--env", "OTHER", "--env", "OPENCLAW_GATEWAY_TOKEN", "openclaw", "gateway"}));
  s.env["OPENCLAW_GATEWAY_URL"] = "ws://127.0.0.1:18789";
  while (!gateway.read_line().ends_with("[gateway] ready")) {
  }
  const Result turn = s.host(s.turn());
  CAPTURE(turn);
  CHECK_THAT(tool_output(turn), has("ended-in-jail") && !has("private-"));
  CHECK(s.read("made.txt") == "made\n");
  CHECK(other.requests().empty());
  CHECK(model.requests().find("users-instructions") != std::string::npos);
  CHECK(model.requests().find(kAgentKey) != std::string::npos);
  CHECK(model.requests().find("You are running in a jail") != std::string::npos);

  gateway.signal(SIGTERM);
  const Result ended = gateway.finish();
  CHECK(ended);
  CHECK(jail_notices(ended.err) ==
        "jail: secrets left out of your settings: gateway.auth.token\n"
        "jail: 1 file added (see: jail changes; revert: jail undo)\n");

  CHECK_THAT(s.host({"sh", task}).out,
             has("private-token") && has("private-key") && has("reached-other"));
}

}  // namespace jail::test::THIS_FILE
