#include <csignal>

#include "support/agent_scene.h"
#include "support/broker_lab.h"
#include "support/catch.h"
#include "support/gvisor.h"
#include "support/pty.h"
#include "support/sessions.h"

namespace jail::test::THIS_FILE {
namespace {

TEST_CASE("gvisor: claude finishes a turn, and its change is applied") {
  AgentScene s("claude");
  use_gvisor(s);
  s.write("task.sh",
          "echo made > made.txt; test -e /proc/sentry-meminfo && echo second-kernel; env");
  const MockModel model = s.model("sh task.sh");
  const Result turn = s.jailed_turn();
  CAPTURE(turn);
  CHECK(turn.code == 0);
  CHECK_THAT(tool_output(turn), has("second-kernel") && !has(kAgentKey));
  CHECK(s.read("made.txt") == "made\n");
  CHECK(model.requests().find(kAgentKey) != std::string::npos);
}

TEST_CASE("gvisor: streams and the exit status are the command's") {
  Scene s;
  use_gvisor(s);
  const std::string input(3'000'000, 'x');
  const Result piped = s.jail({"-q", "sh", "-c", "cat; echo problem >&2; kill -TERM $$"}, input);
  CHECK((piped.out == input));
  CHECK(piped.err == "problem\n");
  CHECK(piped.signal == SIGTERM);
  CHECK(s.jail({"no-such-program"}).code == 127);
}

TEST_CASE("gvisor: an editor's input goes through the ACP relay") {
  Scene s;
  use_gvisor(s);
  Process agent(s.jailed({"--acp", "sh", "-c", R"(
      echo '{"jsonrpc":"2.0","method":"session/update"}'; head -n 1 >&2)"}));
  CHECK_THAT(agent.read_line(), has("session/update"));
  agent.write(R"({"jsonrpc":"2.0","method":"session/cancel"})"
              "\n");
  CHECK_THAT(agent.finish().err, has("session/cancel"));
}

TEST_CASE("gvisor: the terminal has its size, its keys and no clipboard") {
  Scene s;
  use_gvisor(s);
  Pty terminal(s.jailed({"python3", "-c", R"(
import os, signal, time
signal.signal(signal.SIGWINCH, lambda *_: print("now", *os.get_terminal_size()))
print("size", *os.get_terminal_size(), "\x1b]52;c;eA==\a")
print("line", input("first? "))
try:
    input("second? ")
except EOFError:
    print("end of input")
time.sleep(600))"}),
               30, 100);
  terminal.expect("size 100 30");
  CHECK_THAT(terminal.expect("first? "), !has("]52;"));
  terminal.type(
      "ax\x7f"
      "b\r");
  terminal.expect("line ab");
  terminal.expect("second? ");
  terminal.type("\x04");
  terminal.expect("end of input");
  terminal.resize(40, 120);
  terminal.expect("now 120 40");
  terminal.type("\x03");
  CHECK_THAT(terminal.finish().out, has("KeyboardInterrupt"));
}

TEST_CASE("gvisor: a session can be entered, published, paused and stopped") {
  Scene s;
  use_gvisor(s);
  s.write("page.txt", "served\n");
  s.write("~/notes/late.txt", "granted\n");
  const Sessions sessions(s);
  sessions.start("dev", {"--publish", "8123", "sh", "-c",
                         "echo shared > /tmp/note; exec python3 -m http.server 8123"});
  sessions.await("dev", "Serving HTTP");
  CHECK(s.host({"curl", "-sf", "http://127.0.0.1:8123/page.txt"}).out == "served\n");
  const Result entered =
      s.jail({"enter", "dev", "--", "sh", "-c", "cat /tmp/note -; exit 3"}, "typed\n");
  CHECK(entered.out == "shared\ntyped\n");
  CHECK(entered.code == 3);

  Pty shell(s.jailed({"enter", "dev"}), 30, 100);
  shell.type("stty size; exit\r");
  CHECK_THAT(shell.finish().out, has("30 100"));

  CHECK(!sessions.sh("dev", "cat ~/notes/late.txt"));
  CHECK(s.jail({"allow", "--session", "dev", "--read", s.path("~/notes")}));
  CHECK(sessions.sh("dev", "cat ~/notes/late.txt").out == "granted\n");

  CHECK(s.jail({"pause", "dev"}));
  CHECK(sessions.entry("dev")["state"] == "paused");
  CHECK(s.jail({"resume", "dev"}));
  CHECK(s.jail({"stop", "dev"}));
  CHECK(processes_with("runsc").empty());
}

/// Keeps a number in memory, and at each line tells it to the service and writes it to both files.
constexpr const char* kCounter = R"(
import http.client, os, socket, ssl, sys
tls = ssl.create_default_context()
direct = socket.create_connection(("a.test", 443))
log = open("log.txt", "a", buffering=1)
count = 0
print("ready")
for line in sys.stdin:
    count += int(line)
    service = http.client.HTTPSConnection("a.test", context=tls)
    service.request("GET", f"/{count}", headers={"Authorization": "Bearer " + os.environ["TOKEN"]})
    service.getresponse().read()
    print(count, file=log)
    open(os.path.expanduser("~/count"), "w").write(str(count))
    print("count is", count)
)";

TEST_CASE_METHOD(BrokerLab, "gvisor: a live fork has its own memory, draft, home and terminal") {
  use_gvisor(*this);
  prepare("git init -q");
  const Sessions sessions(*this);
  sessions.start("one", with(kCredential) + Strings{"python3", write("counter.py", kCounter)});
  const auto add = [&](const char* name, const char* number, const std::string& sum) {
    CHECK(jail({"send", name, number, "--enter"}));
    sessions.await(name, "count is " + sum);
    CHECK_THAT(service.last(), has("GET /" + sum + " ") && has(kSecret));
  };
  sessions.await("one", "ready");
  add("one", "5", "5");
  REQUIRE(jail({"fork", "one", "--live", "--name", "two"}));
  add("two", "10", "15");
  add("one", "1", "6");
  CHECK(sessions.sh("one", "cat log.txt ~/count").out == "5\n6\n6");
  CHECK(sessions.sh("two", "cat log.txt ~/count").out == "5\n15\n15");

  // gVisor cannot save a file of the host's that is open and has no name.
  CHECK(sessions.sh("one",
                    "(exec 3>gone; rm gone; exec setsid sleep 600) >/dev/null 2>&1 & "
                    "until pgrep -x sleep; do :; done"));
  const Result failed = jail({"fork", "one", "--live", "--name", "three"});
  CHECK(failed.code == 125);
  CHECK_THAT(failed.err, has("checkpoint"));
  add("one", "1", "7");
  CHECK(sessions.sh("one", "pkill -x sleep; while pgrep -x sleep; do :; done"));
  CHECK(jail({"fork", "one", "--live", "--name", "three"}));
  add("three", "20", "27");

  sessions.start("plain", {"--isolation", "full", "sleep", "600"});
  CHECK_THAT(jail({"fork", "plain", "--live", "--name", "four"}).err, has("--isolation gvisor"));
}

TEST_CASE("gvisor: claude's turn goes on in a live fork, from the middle of a tool call") {
  AgentScene s("claude");
  use_gvisor(s);
  s.write("task.sh",
          "touch /tmp/begun; until test -s /tmp/go; do sleep 0.2; done; cp /tmp/go answer.txt");
  const MockModel model = s.model("sh task.sh");
  const Sessions sessions(s);
  sessions.start("one", s.on_loopback(s.agent.host) + s.turn());
  REQUIRE(sessions.sh("one", "until test -e /tmp/begun; do sleep 0.2; done"));
  REQUIRE(s.jail({"fork", "one", "--live", "--name", "two"}));
  for (const std::string name : {"one", "two"}) {
    sessions.sh(name, "echo " + name + " > /tmp/go");
    CHECK(s.jail({"wait", name}));
    CHECK_THAT(sessions.screen(name), has("MOCK_DONE"));
  }
  CHECK(s.read("answer.txt") == "one\n");
  CHECK_THAT(s.jail({"changes", "two", "--patch"}).out, has("+two"));
}

}  // namespace
}  // namespace jail::test::THIS_FILE
