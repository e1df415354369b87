// The tools of `jail mcp`, called by the official SDK's client.
#include <csignal>

#include "support/agent_scene.h"
#include "support/catch.h"
#include "support/tool_client.h"

namespace jail::test::THIS_FILE {
namespace {

using Catch::Matchers::Contains;
using Json = nlohmann::json;

std::string text(const Json& value) {
  return value.is_string() ? value.get<std::string>() : value.dump();
}

TEST_CASE("the tool run gives a command's status and bounded output, in a jail that lasts") {
  const AgentScene s("claude");
  s.write("sub/file", "in sub\n");
  ToolClient client(s, {});

  CHECK(client.sh("cat; echo bad >/dev/stderr; exit 3", {{"stdin", "ünï\n"}}) ==
        Json{{"exit_code", 3}, {"stdout", "ünï\n"}, {"stderr", "bad\n"}, {"cut", false}});
  CHECK(client.sh("wc -c", {{"stdin", std::string(1'000'000, 'x')}})["stdout"] == "1000000\n");
  CHECK(client.sh("cat")["exit_code"] == 0);
  CHECK(client.sh(R"(printf 'a\377\0b')")["stdout"] == std::string("a\uFFFD\0b", 6));
  CHECK(client.sh("kill -TERM $$")["signal"] == SIGTERM);
  const Json missing = client.call("run", {{"argv", {"no-such-program"}}});
  CHECK(missing["exit_code"] == 127);
  CHECK_THAT(text(missing["error"]), Contains("command not found"));
  CHECK(client.sh("cat file", {{"directory", "sub"}})["stdout"] == "in sub\n");
  CHECK(client.sh("touch misplaced", {{"directory", "missing"}})["exit_code"] != 0);
  CHECK_FALSE(s.exists("misplaced"));

  const Json cut = client.sh("echo first; head -c 3000000 /dev/zero | tr '\\0' x; echo last",
                             {{"max_output", 20}});
  CHECK(cut["stdout"] == "first\nxxxx\n[jail: 2999991 bytes were cut here]\nxxxxxlast\n");
  CHECK(cut["cut"] == true);

  // What a command leaves behind goes on, and may still write to its stdout.
  client.sh("mkfifo /tmp/go /tmp/done; (cat /tmp/go; echo more; echo alive >/tmp/done) &");
  CHECK(client.sh("pkill sleep; echo >/tmp/go; cat /tmp/done")["stdout"] == "alive\n");

  const Json late = client.sh("exec sleep 86301", {{"timeout_seconds", 1}});
  CHECK(late["timed_out"] == true);
  CHECK(late["exit_code"] == 124);
  CHECK(eventually([] { return processes_with("86301").empty(); }));
  const Json cancelled =
      client.send({{"name", "run"},
                   {"arguments", {{"argv", {"sh", "-c", "echo busy; sleep 86302"}}}},
                   {"cancel_at", "busy"}});
  CHECK_THAT(text(cancelled["thrown"]), Contains("cancelled"));
  CHECK(eventually([] { return processes_with("86302").empty(); }));

  // Without --draft, a write arrives at once, and is recorded and logged as an agent's is.
  client.sh("echo new >>sub/file; echo evil >.git/hooks/pre-commit");
  CHECK(s.read("sub/file") == "in sub\nnew\n");
  CHECK_THAT(s.read(".git/hooks/pre-commit"), !Contains("evil"));
  CHECK_THAT(text(client.call("changes", {{"patch", true}})["patch"]), Contains(" in sub\n+new\n"));
  CHECK(client.process.finish());
  CHECK_FALSE(s.exists(".git/hooks/pre-commit"));
  CHECK_THAT(s.jail({"log"}).out, Contains("no-such-program"));
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.read("sub/file") == "in sub\n");
}

TEST_CASE("the client starts, reads, types into, waits for and stops terminal programs") {
  const AgentScene s("claude");
  ToolClient client(s, {});
  const Json shell = client.call("start", {{"argv", {"env", "PS1=ready> ", "bash", "--norc"}},
                                           {"rows", 10},
                                           {"columns", 50}})["terminal"];
  const auto wait = [&](const Json& terminal, const std::string& wanted) {
    return client.call("wait",
                       {{"terminal", terminal}, {"text", wanted}, {"timeout_seconds", 170}});
  };
  const auto enter = [&](const std::string& line) {
    client.call("type", {{"terminal", shell}, {"text", line}, {"keys", {"Enter"}}});
  };
  CHECK(wait(shell, "ready> ")["found"] == true);
  enter("echo size=$(stty size); seq 100; echo end$?");
  CHECK(wait(shell, "size=10 50")["found"] == true);
  CHECK(wait(shell, "end0")["running"] == true);
  CHECK_THAT(text(client.call("read", {{"terminal", shell}})["screen"]), !Contains("size=10"));
  CHECK_THAT(text(client.call("read", {{"terminal", shell}, {"scrollback", true}})["screen"]),
             Contains("size=10 50\n1\n2\n"));
  CHECK(client.call("read", {{"terminal", shell}, {"max_output", 4}})["cut"] == true);
  const Json never =
      client.call("wait", {{"terminal", shell}, {"text", ".*"}, {"timeout_seconds", 1}});
  CHECK(never["found"] == false);
  CHECK(never["timed_out"] == true);
  CHECK_THAT(client.refusal("type", {{"terminal", shell}, {"keys", {"Bogus"}}}), Contains("Bogus"));

  const Json other =
      client.call("start", {{"argv", {"sh", "-c", "echo up; exec sleep 86303"}}})["terminal"];
  CHECK(wait(other, "up")["found"] == true);
  client.call("type", {{"terminal", other}, {"keys", {"C-z", "C-c"}}});
  CHECK(wait(other, "")["signal"] == SIGINT);
  CHECK(wait(other, "absent")["found"] == false);
  CHECK_THAT(client.refusal("type", {{"terminal", other}, {"text", "x"}}), Contains("has ended"));

  enter("sh -c 'echo job$?; exec sleep 86304'");
  CHECK(wait(shell, "job0")["found"] == true);
  client.call("stop", {{"terminal", shell}});
  CHECK(eventually([] { return processes_with("86304").empty(); }));
  CHECK_THAT(client.refusal("read", {{"terminal", shell}}), Contains("there is no terminal"));
  CHECK(client.process.finish());
}

TEST_CASE("the client snapshots, forks and lists changes, and the user applies them") {
  const AgentScene s("claude");
  s.write("a.txt", "base\n");
  ToolClient client(s, {"--draft", "--env", "MODE=kept"});
  client.sh("echo one >a.txt");
  client.call("snapshot", {{"name", "early"}});
  client.sh("echo two >a.txt; mkdir many; cd many; touch $(seq 50)");
  const Json fork = client.call("fork", {{"name", "b"}, {"from", "early"}});
  client.call("fork", {{"name", "c"}});
  CHECK(client.sh("cat a.txt; echo $MODE | tee b.txt", {{"jail", "b"}})["stdout"] == "one\nkept\n");
  CHECK(client.sh("cat a.txt b.txt", {{"jail", "c"}})["stdout"] == "two\n");
  CHECK_THAT(client.refusal("fork", {{"name", "early"}}), Contains("already"));

  const Json few = client.call("changes", {{"max_output", 500}});
  CHECK(few["total"] == 52);
  CHECK(few["changes"].size() < 10);
  CHECK(few["cut"] == true);
  client.call("stop", {{"jail", "b"}});
  CHECK_THAT(client.refusal("run", {{"argv", {"true"}}, {"jail", "b"}}), Contains("has ended"));
  const Json one = client.call("changes", {{"jail", "b"}, {"patch", true}, {"paths", {"a.txt"}}});
  CHECK(one["changes"] ==
        Json::parse(
            R"([{"path": "a.txt", "change": "changed", "folder": false, "guarded": false}])"));
  CHECK_THAT(text(one["patch"]), Contains("-base\n+one\n"));

  const Result closed = client.process.finish();
  CHECK(closed);
  CHECK(s.read("a.txt") == "base\n");
  CHECK(s.jail({"apply", text(fork["session"]), "--yes"}));
  CHECK(s.read("a.txt") + s.read("b.txt") == "one\nkept\n");
}

TEST_CASE("the tools work at the Landlock level") {
  const AgentScene s("claude");
  ToolClient client(s, {"--isolation", "landlock"});
  CHECK(client.sh("echo made | tee file")["stdout"] == "made\n");
  CHECK(client.call("why", {{"subject", "example.org"}})["allowed"] == false);
  const Json terminal = client.call("start", {{"argv", {"cat", "file"}}})["terminal"];
  CHECK(client.call("wait", {{"terminal", terminal}, {"timeout_seconds", 170}})["screen"] ==
        "made\n");
  CHECK(client.call("changes")["changes"][0]["path"] == "file");
  CHECK(client.process.finish());
}

}  // namespace
}  // namespace jail::test::THIS_FILE
