#include <csignal>

#include "support/catch.h"
#include "support/container.h"
#include "support/pty.h"
#include "support/sessions.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

/// Starts two processes that leave their parent and their session, and then says "up".
constexpr const char* kStrays = R"(
    (setsid sleep 86401 >/dev/null 2>&1 &); (sleep 86401 >/dev/null 2>&1 &); echo up; )";

TEST_CASE("landlock: at each ABI, the host's processes are out of reach") {
  Scene s;
  s.write("try.py", R"(import ctypes, os, resource, sys
pid, libc = int(sys.argv[1]), ctypes.CDLL(None)
def attempt(name, action):
    try:
        if action() != -1: print(name, end=' ')
    except OSError: pass
attempt('environ', lambda: open(f'/proc/{pid}/environ').read())
attempt('memory', lambda: open(f'/proc/{pid}/mem'))
attempt('descriptors', lambda: os.readlink(f'/proc/{pid}/fd/0'))
attempt('limit', lambda: resource.prlimit(pid, resource.RLIMIT_CORE, (0, 0)))
attempt('shared-memory', lambda: libc.shmget(0x6a61, 4096, 0))
attempt('trace', lambda: libc.ptrace(0x4206, pid, 0, 0))
attempt('signal', lambda: os.kill(pid, 0)))");
  REQUIRE(s.host({kProbe, "shm-create", "0x6a61"}));
  // It lets any process of its user's trace it, whatever Yama says.
  Process other(s.command({"python3", "-c", R"(import ctypes
ctypes.CDLL(None).prctl(0x59616d61, ctypes.c_long(-1), 0, 0, 0); print('up', flush=True); input())"}));
  other.read_line();
  const Strings command = {"python3", "try.py", std::to_string(other.pid())};
  const Strings tracing = {"-p", s.write("~/trace.toml", "syscalls.allow = ['ptrace']")};
  for (const int abi : landlock_abis()) {
    cap_landlock_abi(s, abi);
    const Result inside = run(landlocked(s, tracing + command));
    CAPTURE(abi, inside);
    CHECK(inside);
    CHECK(inside.out == (abi < 6 ? "signal " : ""));
    CHECK((inside.err.find("signal your processes") != std::string::npos) == (abi < 6));
  }
  CHECK(s.host(command).out == "environ memory descriptors limit shared-memory trace signal ");
}

TEST_CASE("landlock: nothing is left running, however the run ends, and nothing else is ended") {
  Scene s;
  Process bystander(s.command({"cat"}));
  for (const int abi : {5, 6}) {
    cap_landlock_abi(s, abi);
    for (const std::string ending : {"exit", "init", "jail"}) {
      CAPTURE(abi, ending);
      Process inside(landlocked(s, {"sh", "-c", std::string(kStrays) + "read how; eval $how"}));
      REQUIRE(inside.read_line() == "up");
      REQUIRE(eventually([] { return processes_with("86401").size() >= 3; }));
      if (ending == "jail") inside.signal(SIGKILL);
      inside.finish(ending == "init" ? "kill -9 $PPID\n" : "");
      if (ending != "jail") CHECK(processes_with("86401").empty());
      CHECK(eventually([] { return processes_with("86401").empty(); }));
      CHECK(eventually([&] { return s.prepare("ls ~/.local/state/jail/tmp") == "lock\n"; }));
    }
  }
  CHECK(bystander.finish("alive").out == "alive");
}

TEST_CASE("landlock: a command that stops init does not hold the run up") {
  const Scene s;
  CHECK(landlocked_sh(s, "kill -STOP $PPID && exit 7").code == 7);
  CHECK(landlocked_sh(s, "kill -STOP $PPID; sleep 600", {"--timeout", "1s"}).code == 124);
}

TEST_CASE("landlock: limits count and end the jail's processes alone", "[unsanitized]") {
  const Scene s;
  Process bystander(s.command({"cat"}));
  CHECK(landlocked_sh(s, std::string(kStrays) + "sleep 86401", {"--timeout", "200ms"}).code == 124);
  CHECK(landlocked_sh(s, "sleep 0.1; true", {"--processes", "2", "--memory", "64M"}));
  const Result many =
      landlocked_sh(s, "for i in 1 2 3 4 5; do sleep 86401 & done; wait", {"--processes", "3"});
  CHECK_THAT(many.err, has("limit of 3 processes"));
  CHECK(processes_with("86401").empty());
  CHECK(bystander.finish("alive").out == "alive");
}

TEST_CASE("landlock: the command has a terminal and makes more, but opens none of the user's") {
  const Scene s;
  Pty other(s.command({"sh", "-c", "echo \"<$(tty)>\"; read go"}));
  other.expect("<");
  const std::string theirs = other.expect(">");
  Pty terminal(landlocked(s, {"sh", "-c", R"(
      echo own-$((1 + 1)) > $(tty)
      python3 -c 'import os; m, s = os.openpty(); os.write(s, b"x"); print("made", os.read(m, 1))'
      echo intruder > $0 || echo closed-$((1 + 1)); read line; echo got-$line)",
                              theirs}));
  terminal.expect("own-2");
  terminal.expect("made b'x'");
  terminal.expect("closed-2");
  terminal.type("key\n");
  terminal.expect("got-key");
  CHECK(terminal.finish().code == 0);
  CHECK(s.host_sh("echo neighbour > " + theirs));
  CHECK_THAT(other.expect("neighbour"), !has("intruder"));
}

TEST_CASE("landlock: a session can be entered, paused and stopped, and has services") {
  Scene s;
  cap_landlock_abi(s, GENERATE(2, 99));
  const Sessions sessions(s);
  Process bystander(s.command({"cat"}));
  s.write("~/secret", "secret");
  const std::string profile = s.write("~/more.toml", R"(
      service = [{name = 'web', command = ['python3', '-m', 'http.server', '8123'], port = 8123}]
      host_command = [{name = 'hello', command = ['echo', 'outside'], approve = 'always'}])");
  REQUIRE(run(landlocked(s, {"-d", "--name", "weak", "-p", profile, "sh", "-c", "echo up; cat"})));
  sessions.await("weak", "up");
  CHECK(sessions
            .sh("weak", sys::format("cat {}/secret; curl -sfo /dev/null localhost:8123 && "
                                    "jail host-run hello",
                                    s.home))
            .out == "outside\n");
  Pty guest(s.jailed({"enter", "weak", "--", "sh", "-c", "test -t 0 && echo guest-$((1 + 1))"}));
  guest.expect("guest-2");
  CHECK(guest.finish().code == 0);
  CHECK_THAT(s.jail({"allow", "--session", "weak", "--read", s.path("~/secret")}).err,
             has("start it again with --read"));

  CHECK(s.jail({"pause", "weak"}));
  bystander.write("running\n");
  CHECK(bystander.read_line() == "running");
  CHECK(s.jail({"resume", "weak"}));
  CHECK(s.jail({"stop", "weak"}));
  CHECK(eventually([] { return processes_with("http.server").empty(); }));
  CHECK(bystander.finish("alive").out == "alive");
}

}  // namespace
}  // namespace jail::test::THIS_FILE
