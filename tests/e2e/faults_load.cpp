// Floods, slow clients, and the end of descriptors or of the disk. The proxy's slow clients are in
// net_bad_input_test.cpp, a stuck viewer in session_attach.cpp, and a full log in audit.cpp.
#include <csignal>
#include <list>

#include "sandbox/usage.h"
#include "support/catch.h"
#include "support/net_lab.h"
#include "support/repo_scene.h"
#include "support/scoped_mount.h"
#include "support/sessions.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::test::THIS_FILE {
namespace {

using network::NetLab;

/// For a supervisor and its proxy together.
uint64_t kibibytes(const Scene& s, pid_t supervisor, const char* field) {
  uint64_t total = 0;
  for (const pid_t pid : {supervisor, network::proxy_of(supervisor)}) {
    total += sandbox::number_after(s.read(sys::format("/proc/{}/status", pid)), field);
  }
  return total;
}

std::string only_socket(const Scene& s) {
  return std::string(sys::trim(s.prepare("ls ~/.local/state/jail/sessions/*.sock")));
}

}  // namespace

TEST_CASE("load: under a flood the supervisor answers, and its memory stays", "[unsanitized]") {
  const NetLab s;
  s.prepare("git init -q");
  const std::string mocks = sys::format("{}/tests/mocks", kSourceDir);
  for (const char* kind : {"connections", "lookups", "execs", "signals", "files", "questions"}) {
    CAPTURE(kind);
    const std::string rules = "[network]\n" + network::allowing("*.test a.test:7000 a.test:7001");
    Process jail(s.jailed({"-p", s.write("~/p.toml", rules), "--read", mocks, "python3", "-B",
                           mocks + "/floods.py", kind}));
    std::vector<uint64_t> sizes;
    for (int round = 0; round < 2; ++round) {
      jail.write("\n");
      REQUIRE(jail.read_line() == "flooding");
      Control control(only_socket(s));
      for (int call = 0; call < 10; ++call)
        CHECK(control.call("status")["result"]["state"] == "running");
      jail.write("\n");
      REQUIRE(jail.read_line() == "done");
      sizes.push_back(kibibytes(s, jail.pid(), "RssAnon:"));
    }
    CAPTURE(sizes);
    CHECK(sizes.front() > 0);
    CHECK(sizes.back() < sizes.front() + 2048);
    CHECK(kibibytes(s, jail.pid(), "VmHWM:") < 48 * 1024);
    const Result result = jail.finish();
    CHECK(result);
    CHECK(result.out == "welcome\n");
  }
}

TEST_CASE("load: unfinished requests share one budget of memory", "[unsanitized]") {
  const NetLab s;
  // Were each of them kept, they would take 180 MB.
  Process jail(s.confined(network::allowing("a.test:7001"), network::python(R"(
import resource
resource.setrlimit(resource.RLIMIT_NOFILE, (4000, 4000))
held = [dial(*PROXY) for _ in range(3000)]
for connection in held:
    attempt(connection.sendall, b"GET http://a.test/ HTTP/1.1\r\nX: " + b"x" * 60000)
print(until(connect("a.test", 7001), b"\n"), end="", flush=True)
input())")));
  CHECK(jail.read_line() == "welcome");
  CHECK(kibibytes(s, jail.pid(), "VmHWM:") < 140 * 1024);
}

TEST_CASE("load: a command that takes every descriptor is still guarded, and can be stopped") {
  const NetLab s;
  s.prepare("git init -q; echo first > .env");
  Command launch = s.confined(network::allowing("a.test:7000"), network::python(R"(
import time
held = [attempt(connect, "a.test", 7000) for _ in range(150)]
held += [dial(*PROXY) for _ in range(10)]
print(any(isinstance(tunnel, str) for tunnel in held), flush=True)
input()
while attempt(open, ".env") != "PermissionError":
    time.sleep(0.01)
print("hidden again", flush=True)
input())"));
  launch.argv = Strings{"prlimit", "--nofile=200"} + launch.argv;
  Process jail(launch);
  REQUIRE(jail.read_line() == "True");
  s.prepare("echo second > new; mv new .env");
  jail.write("\n");
  CHECK(jail.read_line() == "hidden again");
  CHECK(s.jail({"stop", sys::name_of(only_socket(s)).substr(0, 12)}));
  const Result result = jail.finish();
  CHECK(result.signal == SIGTERM);
  CHECK_THAT(result.err, has("too many"));
}

// UBSan needs a pipe to check an object's type, and reports an error without one.
TEST_CASE("load: with too few descriptors to start, jail exits 125 and nothing runs",
          "[unsanitized]") {
  const RepoScene s;
  s.write(".env", "secret\n");
  int limit = 4;
  for (bool started = false; !started; ++limit) {
    REQUIRE(limit < 200);
    const Result result = s.host({"prlimit", sys::format("--nofile={}", limit), kJail, "sh", "-c",
                                  "echo ran; cat .env; true"});
    CAPTURE(limit, result);
    started = result.code == 0;
    CHECK(result.out == (started ? "ran\n" : ""));
    if (!started) CHECK(result.code == 125);
    if (!started) CHECK_THAT(result.err, has("open files"));
  }
  CHECK(limit > 10);
}

TEST_CASE("load: control clients that stall hold up no other, and one too many is told") {
  const Scene s;
  const Sessions sessions(s);
  sessions.start("s", {"sleep", "600"});
  const std::string socket = only_socket(s);
  std::string requests;
  for (int i = 0; i < 2000; ++i)
    requests += R"({"jsonrpc":"2.0","id":1,"method":"status"})"
                "\n";
  std::list<Control> stalled;
  stalled.emplace_back(socket).write(requests);  // It never reads the answers.
  while (stalled.size() < 255) stalled.emplace_back(socket).write(R"({"jsonrpc":)");
  CHECK(stalled.emplace_back(socket).call("status").contains("result"));
  const Result refused = s.jail({"capture", "s"});
  CHECK(refused.code == 125);
  CHECK_THAT(refused.err, has("256 connections"));
  stalled.clear();
  CHECK(eventually([&] { return s.jail({"capture", "s"}).code == 0; }));
}

TEST_CASE("load: clients of why that say nothing are dropped") {
  const Result result = Scene().jail({"python3", "-c", R"(
import socket, subprocess
silent = [socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) for _ in range(40)]
for client in silent:
    client.connect("/run/jail/why.sock")
print({client.recv(1) for client in silent}, flush=True)
subprocess.run(["jail", "why", "."]))"});
  CHECK_THAT(result.out, has("{b''}\nallowed"));
}

TEST_CASE("load: however little room jail's state has, nothing planted stays on the host") {
  const RepoScene s;
  s.write(".env", "secret\n");
  s.write(".vscode/tasks.json", "mine\n");
  const std::string before = s.listing();
  const std::string script =
      "echo ran; cat .env; echo planted | tee .envrc .vscode/tasks.json .git/hooks/pre-commit >&2;"
      "git config core.pager planted; true";
  size_t ran = 0;
  size_t refused = 0;
  for (int pages = 2; pages <= 32; ++pages) {
    const ScopedTmpfs small(s.mkdir("~/.local/state"), sys::format("{}k", 4 * pages).c_str());
    const Result result = s.jail_sh(script);
    CAPTURE(pages, result);
    ++(result.out.empty() ? refused : ran);
    CHECK(result.out == (result.out.empty() ? "" : "ran\n"));
    if (!result) CHECK_THAT(result.err, has("No space left"));
    if (!s.prepare("find . -name '.envrc.held-*' -print -delete").empty())
      CHECK_THAT(result.err, has("renamed to"));
    CHECK(s.listing() == before);
  }
  CHECK(ran > 0);
  CHECK(refused > 0);
}

TEST_CASE("load: a command that fills the disk cannot keep what it has planted") {
  const RepoScene s;
  const std::string before = s.listing();
  const ScopedTmpfs small(s.mkdir("~/.local/state"), "1m");
  const bool has_mounts = GENERATE(true, false);
  // The file is larger than what jail frees of its own at exit.
  const Result result =
      s.jail_sh("exec 3> .envrc; yes planted | head -20000 >&3; cat /dev/zero > ~/filler",
                {"--isolation", has_mounts ? "full" : "landlock"});
  CAPTURE(has_mounts, result);
  CHECK_THAT(result.err, has("cannot hold") && has(".envrc"));
  // Without mounts, a file that there is no room to store is renamed.
  const std::string aside = s.prepare("find . -name '.envrc.held-*' -exec cat {} ';' -delete");
  CHECK(s.listing() == before);
  s.prepare("find ~/.local/state -name filler -delete");
  if (has_mounts || !aside.starts_with("planted\n"))
    CHECK_THAT(s.jail({"changes", "--patch"}).out, has("+planted"));
}

}  // namespace jail::test::THIS_FILE
