#include <fcntl.h>
#include <sys/stat.h>

#include <csignal>

#include "support/catch.h"
#include "support/gvisor.h"
#include "support/scene.h"
#include "sys/format.h"
#include "sys/signals.h"

namespace jail::test::THIS_FILE {

TEST_CASE("exit codes and deaths by signal pass through, and jail is silent") {
  const Scene s;
  for (const int code : {0, 1, 42, 125, 255}) {
    const Result result = s.jail_sh(sys::format("exit {}", code));
    CHECK(result.code == code);
    CHECK((result.out + result.err).empty());
  }
  for (const int signal : {SIGTERM, SIGKILL, SIGSEGV, SIGPIPE, SIGINT, SIGUSR1}) {
    CHECK(s.jail_sh(sys::format("kill -{} $$", signal)).signal == signal);
  }
}

TEST_CASE("a command that cannot be run gives 126 or 127") {
  const Scene s;
  s.write("plain", "echo no");
  s.write("orphan", "#!/no/such/interpreter\n", 0755);
  s.write("bare-script", "echo ran", 0755);
  CHECK(s.jail({"no-such-command"}).code == 127);
  CHECK(s.jail({"no-such-command"}).err == "jail: no-such-command: command not found\n");
  CHECK(s.jail({"./missing"}).code == 127);
  CHECK(s.jail({"./plain"}).code == 126);
  CHECK(s.jail({s.write("~/plain", "echo no")}).code == 126);
  CHECK(s.jail({"/usr"}).code == 126);
  CHECK_THAT(s.jail({"./orphan"}).err, has("interpreter"));
  CHECK(s.jail({"./bare-script"}).out == "ran\n");
}

TEST_CASE("a signal to jail reaches the command") {
  const Scene s;
  const int signal =
      GENERATE(SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGWINCH, SIGALRM);
  Process jail(
      s.jailed({"sh", "-c",
                sys::format("trap 'echo got; exit 7' {}; echo ready; sleep 600 & wait", signal)}));
  REQUIRE(jail.read_line() == "ready");
  jail.signal(signal);
  const Result result = jail.finish();
  CHECK(result.out == "got\n");
  CHECK(result.code == 7);
}

TEST_CASE("nothing outlives jail, however it ends") {
  const Scene s;
  const std::string daemon =
      "setsid sh -c 'trap \"\" TERM HUP; echo ready; exec sleep 7070 >/dev/null 2>&1' & ";
  const auto alive = [] { return processes_with(std::string("sleep") + '\0' + "7070"); };

  SECTION("without jail the daemon stays") {
    REQUIRE(s.host_sh(daemon));
    REQUIRE(eventually([&] { return alive().size() == 1; }));
    ::kill(alive().front(), SIGKILL);
    REQUIRE(eventually([&] { return alive().empty(); }));
  }
  SECTION("in a jail") {
    const int signal = GENERATE(0, SIGTERM, SIGHUP, SIGKILL);
    Process jail(s.jailed({"sh", "-c", daemon + "touch /tmp/litter; read line"}));
    REQUIRE(jail.read_line() == "ready");
    REQUIRE(eventually([&] { return alive().size() == 1; }));
    signal == 0 ? jail.write("end\n") : jail.signal(signal);
    REQUIRE(eventually([&] { return alive().empty(); }));
    const Result result = jail.finish();
    CHECK(result.signal == signal);
    CHECK(eventually([&] { return processes_with(kJail + std::string(1, '\0')).empty(); }));
    CHECK(s.prepare("ls -A .; ls -A /tmp").empty());
  }
}

TEST_CASE("the three streams stay separate, binary-safe, and what they were") {
  const Scene s;
  std::string bytes = "\033]52;c;aGk=\a\r\n";
  for (int i = 0; i < 300000; ++i) bytes += static_cast<char>(i * 7);
  const Result result = s.jail({"sh", "-c", "cat; printf '\\377\\0' >&2"}, bytes);
  CHECK((result.out == bytes));
  CHECK(result.err == std::string("\377\0", 2));

  s.write("~/in", "from a file\n");
  const std::string kinds =
      "sh -c 'test -f /dev/stdin && test -f /dev/stdout && test -p /dev/stderr && cat >> "
      "/dev/stdout'";
  CHECK(s.host_sh(sys::format("{} {} < ~/in > ~/out", kJail, kinds)));
  CHECK(s.read("~/out") == "from a file\n");
}

TEST_CASE("a pipe closes when the command closes it, and input that it leaves stays unread") {
  const Scene s;
  CHECK(s.host_sh(sys::format(
      "{} sh -c 'exec >&-; until [ -e eof ]; do sleep 0.02; done' | (cat; touch eof)", kJail)));
  CHECK(s.host_sh(sys::format("{} yes | head -1", kJail)).out == "y\n");
  CHECK(s.host({"sh", "-c", sys::format("{} true; cat", kJail)}, "left").out == "left");
}

TEST_CASE("arguments arrive byte for byte, however many") {
  const Scene s;
  Strings words = {"printf", "%s\\0", "",       "\xff\xfe", "a b",   "$HOME",
                   "*",      "--",    "--help", "-p",       "[a,b]", "\n"};
  for (int i = 0; i < 10000; ++i) words.push_back(std::to_string(i));
  const Result outside = s.host(words);
  REQUIRE(outside.out.size() > 10000);
  CHECK((s.jail(words).out == outside.out));
}

TEST_CASE("the command inherits what it would without jail, less stray descriptors") {
  const Scene s;
  const auto odd_caller = [] {
    ::close(STDIN_FILENO);
    ::umask(077);
    std::signal(SIGCHLD, SIG_IGN);
    std::signal(SIGHUP, SIG_IGN);
    const sigset_t blocked = sys::signal_set({SIGUSR1});
    ::sigprocmask(SIG_BLOCK, &blocked, nullptr);
    ::dup2(STDERR_FILENO, 57);
  };
  const auto both = [&](const Strings& words) {
    Command outside = s.command(words);
    Command inside = s.jailed(words);
    outside.before = inside.before = odd_caller;
    return std::pair(run(outside), run(inside));
  };
  for (const Strings& words :
       {Strings{"grep", "-E", "^(SigBlk|SigIgn|Umask)", "/proc/self/status"},
        Strings{"cat", "/proc/self/limits"}, Strings{"readlink", "/proc/self/fd/0"}}) {
    if (at_gvisor() && words.front() != "readlink") continue;  // Its /proc shows less.
    const auto [outside, inside] = both(words);
    CHECK(inside.out == outside.out);
    CHECK(inside.code == outside.code);
  }
  const auto [outside, inside] = both({"ls", "/proc/self/fd"});
  CHECK(outside.out == "0\n1\n2\n57\n");
  CHECK(inside.out == "0\n1\n2\n");
}

TEST_CASE("a directory as stdin is refused") {
  const Scene s;
  s.write("~/secret", "marker");
  CHECK(s.host_sh("cat /dev/stdin/secret < ~").out == "marker");
  const Result result = s.host_sh(sys::format("{} cat /dev/stdin/secret < ~", kJail));
  CHECK(result.code == 125);
  CHECK(result.out.empty());
}

TEST_CASE("orphans inside are reaped") {
  // A process that nobody has waited for stays in /proc.
  CHECK(
      Scene().jail_sh("orphan=$(true & echo $!); test -n \"$orphan\" || exit 1; "
                      "while [ -e /proc/$orphan ]; do sleep 0.02; done"));
}

}  // namespace jail::test::THIS_FILE
