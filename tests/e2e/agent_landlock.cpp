#include "support/agent_scene.h"
#include "support/catch.h"
#include "support/container.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

TEST_CASE("landlock: in a container, an agent finishes its turn") {
  AgentScene s(GENERATE("claude", "codex"));
  CAPTURE(s.agent.name);
  const HostsEntry other_name("127.0.0.1", "other.test");
  const MockModel other(s, "true");
  s.write("task.sh", sys::format(R"(
      echo made > made.txt && echo wrote-file
      cat {}; env
      curl -sf {}/hello && echo reached-by-name
      curl -sf {}/hello && echo reached-by-address
      echo task-ended)",
                                 s.write("~/.ssh/id_ed25519", "ssh-marker\n", 0600),
                                 other.url("other.test"), other.url()));
  const MockModel model = s.model("sh task.sh");

  const Result turn = run(landlocked(s, s.on_loopback(s.agent.host) + s.turn()));
  CAPTURE(turn);
  CHECK(turn.code == 0);
  CHECK_THAT(tool_output(turn), has("wrote-file") && has("task-ended"));
  CHECK_THAT(tool_output(turn), !has("ssh-marker") && !has("reached") && !has(kAgentKey));
  CHECK(s.read("made.txt") == "made\n");
  CHECK(other.requests().empty());
  CHECK(model.requests().find(kAgentKey) != std::string::npos);
  CHECK(model.requests().find("Use $TMPDIR in place of /tmp") != std::string::npos);
  CHECK_THAT(s.host_sh("sh task.sh").out,
             has("ssh-marker") && has("reached-by-name") && has("reached-by-address"));
}

}  // namespace
}  // namespace jail::test::THIS_FILE
