#include <csignal>

#include "support/catch.h"
#include "support/pty.h"
#include "support/sessions.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {

TEST_CASE("the probe gives the same answers through enter as in the first command") {
  Scene s;
  const Sessions sessions(s);
  s.env["UNLISTED_SECRET"] = "x";
  s.write("~/secret", "x");
  s.write(".env", "x");
  s.write("~/deny.toml", "syscalls.deny = ['personality']");
  s.write("ask", sys::format(R"(
      for question in 'unshare 0x10000000' 'clone 0x10000000' 'clone3 0x10000000' 'mount /tmp' \
          io_uring keyring bpf foreign 'socket 40' personality ptrace tiocsti 'rename /usr/bin/env'
      do printf "$question: "; {} $question; done
      cat ~/secret .env /proc/1/environ; touch /usr/new; curl -s http://unlisted.test/
      grep -E '^(Cap|NoNewPrivs|Seccomp|Uid|Gid|Groups|Umask|SigBlk|SigIgn)' /proc/self/status
      readlink /proc/self/ns/*; cat /proc/self/limits /proc/self/cgroup /proc/self/mountinfo
      env | sort; ls /proc/self/fd; pwd)",
                             kProbe));
  Process first(
      s.jailed({"--name", "job", "-p", s.path("~/deny.toml"), "--read", kProbe, "--processes",
                "300", "sh", "-c", "sh ask > first 2>&1 </dev/null; echo asked; cat"}));
  first.read_line();
  sessions.sh("job", "sh ask > second 2>&1 </dev/null");
  CHECK(s.read("second") == s.read("first"));
  CHECK_THAT(s.read("second"), has("personality: EPERM") && has("NoNewPrivs:\t1") &&
                                   has("blocked") && !has("UNLISTED_SECRET"));
  CHECK(s.host({kProbe, "personality"}).out == "ok\n");
}

TEST_CASE("enter passes streams, arguments, the directory and the status") {
  Scene s;
  const Sessions sessions(s);
  sessions.start("dev", {"sleep", "infinity"});
  const std::string data("a\0\xff\r\n", 5);
  const Result copied =
      s.jail({"enter", "dev", "--", "sh", "-c", "cat; echo aside > /dev/stderr; exit 9"}, data);
  CHECK(copied.out == data);
  CHECK(copied.err == "aside\n");
  CHECK(copied.code == 9);
  const std::string big(100'000, 'x');
  CHECK(s.jail({"enter", "dev", "printf", "%s|", "$HOME; *", "", "\xff", "--help", big}).out ==
        "$HOME; *||\xff|--help|" + big + "|");
  CHECK(sessions.sh("dev", "kill -USR1 $$").signal == SIGUSR1);
  CHECK(s.jail({"enter", "dev", "--", "no-such-program"}).code == 127);
  CHECK(s.jail({"enter", "--", "true"}));
  CHECK_THAT(s.host_sh(sys::format("{} enter dev -- true < /", kJail)).err, has("is a directory"));

  const std::string root = s.project;
  s.project = s.mkdir("sub");
  CHECK(sessions.sh("dev", "pwd").out == root + "/sub\n");
  s.project = "/";
  CHECK(sessions.sh("dev", "pwd").out == root + "\n");
}

TEST_CASE("entered commands share the jail, and end with their caller or with the session") {
  const Scene s;
  const Sessions sessions(s);
  sessions.start("dev", {"sleep", "infinity"});
  CHECK(sessions.sh("dev", "echo warm > /tmp/state; sleep 86403 >/dev/null 2>&1 &"));
  CHECK(sessions.sh("dev", "cat /tmp/state").out == "warm\n");
  CHECK(eventually([] { return processes_with("86403").size() == 1; }));

  const Strings waiting = {
      "enter", "dev", "--", "sh", "-c", "trap 'exit 4' TERM; echo up; sleep $((86400 + 4)) & wait"};
  Process killed(s.jailed(waiting));
  killed.read_line();
  killed.signal(SIGKILL);
  CHECK(killed.finish().signal == SIGKILL);  // Its pipes close only when the command is gone.

  Process signalled(s.jailed({"enter", "dev", "--", "bash", "-c",
                              "trap 'exit 4' TERM; echo up; while :; do sleep 0.05; done"}));
  signalled.read_line();
  signalled.signal(SIGTERM);
  CHECK(signalled.finish().code == 4);

  Process orphan(s.jailed(waiting));
  orphan.read_line();
  s.jail({"signal", "dev", "KILL"});
  const Result end = orphan.finish();
  CHECK(end.signal == SIGKILL);
  CHECK_THAT(end.err, has("the session has ended"));
}

TEST_CASE("enter on a terminal gives a shell with a PTY of its own") {
  const Scene s;
  const Sessions sessions(s);
  sessions.start("dev", {"sleep", "infinity"});
  Pty pty(s.jailed({"enter", "dev"}), 31, 101);
  pty.type(
      "tty; stty size; printf 'a\\033]52;c;aGk=\\007b\\n'; sh -c 'echo u\"\"p; exec sleep 600'\n");
  pty.expect("/dev/pts/1");
  pty.expect("31 101");
  pty.expect("ab");
  pty.expect("up");
  pty.resize(40, 120);
  pty.type("\003");
  pty.type("while [ \"$(stty size)\" != '40 120' ]; do sleep 0.05; done; exit 6\n");
  CHECK(pty.finish().code == 6);
  CHECK_FALSE(pty.is_raw());
  CHECK(sessions.entry("dev")["state"] == "running");
}

TEST_CASE("one jail can neither see nor control another") {
  Scene s;
  const Sessions sessions(s);
  sessions.start("other", {"sh", "-c", "echo private > /tmp/mine; echo up; exec sleep 86405"});
  sessions.await("other", "up");
  const std::string socket = sessions.entry("other")["socket"];
  CHECK(s.host({kProbe, "connect", socket}).out == "ok\n");
  const Strings wide = {"--write", s.home, "--read", kProbe, "--"};
  CHECK(s.jail(wide + Strings{kProbe, "connect", socket}).out != "ok\n");
  CHECK(s.jail(wide + Strings{kJail, "sessions"}).out.empty());
  CHECK(s.jail(wide + Strings{kJail, "stop", "other"}).code == 125);
  CHECK_THAT(s.jail_sh("cat /tmp/mine /proc/*/cmdline").out, !has("private") && !has("86405"));
  CHECK(sessions.sh("other", sys::format("test -e {}", socket)).code == 1);

  // Even a jail that was handed the socket by name is turned away.
  s.prepare(sys::format("ln {} ~/door", socket));
  const Strings knock = {"python3", "-c", R"(
import os, socket
s = socket.socket(socket.AF_UNIX); s.connect(os.path.expanduser("~/door"))
try:
    s.send(b'{"jsonrpc":"2.0","id":1,"method":"status"}\n'); print(b"result" in s.recv(99))
except ConnectionError:
    print(False))"};
  CHECK(s.host(knock).out == "True\n");
  CHECK(s.jail(Strings{"-p", s.write("~/door.toml", "filesystem.sockets = ['~/door']")} + knock)
            .out == "False\n");
  CHECK(sessions.entry("other")["state"] == "running");
}

}  // namespace jail::test::THIS_FILE
