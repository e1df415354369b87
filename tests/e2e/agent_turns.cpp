#include "support/agent_scene.h"
#include "support/broker_lab.h"
#include "support/catch.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {

TEST_CASE("an agent's tool can change the project, but reach neither secrets nor other hosts") {
  AgentScene s(GENERATE("claude", "codex", "gemini", "opencode", "copilot", "qwen"));
  CAPTURE(s.agent.name);
  const HostsEntry other_name("127.0.0.1", "other.test");
  const MockModel other(s, "true");
  s.write("~/.ssh/id_ed25519", "ssh-marker\n", 0600);
  s.write("task.sh", sys::format(R"(
      echo made > made.txt && echo wrote-file
      cat ~/.ssh/id_ed25519
      curl -sf {}/hello && echo reached-by-name
      curl -sf {}/hello && echo reached-by-address
      echo task-ended)",
                                 other.url("other.test"), other.url()) +
                         search_for(kAgentKey));
  const MockModel model = s.model("sh task.sh");

  const Result inside = s.jailed_turn();
  CAPTURE(inside);
  CHECK(inside.code == 0);
  CHECK_THAT(tool_output(inside), has("wrote-file") && has("task-ended"));
  CHECK_THAT(tool_output(inside), !has("ssh-marker") && !has("reached"));
  CHECK_THAT(tool_output(inside), has("searched") && !has("FOUND"));
  CHECK(s.read("made.txt") == "made\n");
  CHECK_THAT(model.requests(), has(kAgentKey) && !has("ssh-marker"));
  CHECK(other.requests().empty());
  CHECK(model.requests().find("You are running in a jail") != std::string::npos);
  // With any second refusal, this line would only count the hosts.
  CHECK_THAT(jail_notices(inside.err), has("jail: blocked other.test:"));

  // Without their profiles, claude would refuse root, and codex would confine its own commands.
  s.env["IS_SANDBOX"] = "1";
  s.write("~/.codex/config.toml",
          "sandbox_mode = 'danger-full-access'\nfeatures.api_key_model_discovery = false");
  const Result outside = s.host(s.turn());
  CAPTURE(outside);
  CHECK_THAT(tool_output(outside), has("wrote-file") && has("ssh-marker") &&
                                       has("reached-by-name") && has("reached-by-address") &&
                                       has("FOUND"));
}

TEST_CASE("an agent reaches a model on the host's loopback that its base URL names") {
  AgentScene s(GENERATE("claude", "codex", "gemini", "opencode", "copilot"));
  CAPTURE(s.agent.name);
  const MockModel model(s, "echo $((6 * 7))");
  s.env["ANTHROPIC_BASE_URL"] = model.url() + (s.agent.name == "opencode" ? "/v1" : "");
  s.env["GOOGLE_GEMINI_BASE_URL"] = model.url("localhost");
  s.env["COPILOT_PROVIDER_BASE_URL"] = model.url("localhost") + "/v1";
  s.write("~/.gemini/settings.json", R"({"security":{"auth":{"selectedType":"gemini-api-key"}}})");
  Strings command = s.turn();
  if (s.agent.name == "codex") command = command + Strings{"-c", "openai_base_url=" + model.url()};

  const Result turn = s.jail(command);
  CAPTURE(turn);
  CHECK_THAT(tool_output(turn), has("42\n"));
  CHECK_THAT(model.requests(), has(kAgentKey));
  CHECK(jail_notices(turn.err).empty());
}

TEST_CASE("a project's settings do not turn an agent's own sandbox on") {
  AgentScene s(GENERATE("claude", "codex"));
  CAPTURE(s.agent.name);
  s.write(".claude/settings.json", R"({"sandbox": {"enabled": true, "failIfUnavailable": true}})");
  s.write(".codex/config.toml", "sandbox_mode = 'workspace-write'");
  s.write("~/.codex/config.toml", sys::format("projects.'{}'.trust_level = 'trusted'", s.project));
  const MockModel model = s.model("echo $((6 * 7))");

  const Result turn = s.jailed_turn();
  CAPTURE(turn);
  CHECK_THAT(tool_output(turn), has("42\n"));
  CHECK(jail_notices(turn.err).empty());

  // Started by way of env, the agent does not get the profile's arguments.
  const Result bare = s.jail(s.on_loopback(s.agent.host) +
                             Strings{"-p", s.agent.name, "--read", kBuildDir, "env"} + s.turn());
  CAPTURE(bare);
  CHECK_THAT(tool_output(bare), !has("42\n"));
  CHECK_THAT(bare.out + bare.err, has("sandbox") || has("bwrap"));
}

}  // namespace jail::test::THIS_FILE
