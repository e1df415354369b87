#include <csignal>

#include "support/catch.h"
#include "support/pty.h"
#include "support/scene.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

/// An interactive shell with job control, in which `$J` is either jail or nothing: what is
/// expected of one must hold for the other.
struct Shell : Scene, Pty {
  explicit Shell(bool jailed) : Pty(shell_command(*this, jailed)) { expect("READY>"); }

  static Command shell_command(Scene& s, bool jailed) {
    s.env.insert({{"PS1", "READY>"}, {"J", jailed ? kJail : "env"}, {"P", kProbe}});
    return s.command({"bash", "--norc", "--noediting", "-b", "-i"});
  }

  std::string status() {
    expect("READY>");
    type("echo \"status\"=$?.\n");
    expect("status=");
    std::string code = expect(".");
    expect("READY>");
    return code;
  }
};

bool same_modes(const termios& a, const termios& b) {
  return a.c_iflag == b.c_iflag && a.c_oflag == b.c_oflag && a.c_lflag == b.c_lflag;
}

constexpr const char* kSetClipboard = "printf 'a\\033]52;c;aGk=\\007b'";

}  // namespace

TEST_CASE("the command gets its own controlling terminal, and the real one never enters") {
  const Scene s;
  const Strings show = {
      "sh", "-c",
      "stat -L -c %d /dev/stdin /dev/stdout /dev/stderr | uniq; echo via-tty > /dev/tty; tty"};
  const auto outside = sys::split(Pty(s.command(show)).finish().out, '\n');
  const auto inside = sys::split(Pty(s.jailed(show)).finish().out, '\n');
  CHECK(inside.front() != outside.front());
  CHECK(inside.at(inside.size() - 2) == "via-tty\r");
  CHECK(inside.back() == "/dev/pts/0\r");
}

TEST_CASE("the size is the terminal's, and follows it") {
  const Scene s;
  Pty pty(s.jailed({"sh", "-c",
                    "trap 'stty size; exit' WINCH; stty size; while :; do sleep 0.05; done"}),
          31, 101);
  pty.expect("31 101");
  pty.resize(40, 120);
  pty.expect("40 120");
  CHECK(pty.finish());
}

TEST_CASE("Ctrl-C ends the command, and the script around it") {
  Shell shell(GENERATE(false, true));
  shell.type(
      "bash -c 'for i in 1 2; do $J sh -c \"echo run\\\"\\\"ning; exec sleep 600\"; done'\n");
  shell.expect("running");
  shell.type("\003");
  CHECK(shell.status() == "130");
}

TEST_CASE("Ctrl-Z and fg suspend and resume the command, and a script around it") {
  const bool jailed = GENERATE(false, true);
  Shell shell(jailed);
  const termios cooked = shell.modes();
  shell.type(
      GENERATE("$J sh -c 'echo st\"\"arted; read a; echo got $a'\n",
               "sh -c '$J sh -c \"echo st\\\"\\\"arted; read a; echo got \\$a\"; exit $?'\n"));
  shell.expect("started");
  shell.type("\032");
  shell.expect("Stopped");
  // The shell waits only for the script. Until the reader has stopped too, it can take a key.
  for (const pid_t pid : processes_with("read a"))
    REQUIRE(eventually([&] { return jailed || state_of(pid) == 'T'; }));
  CHECK(shell.status() == "148");
  CHECK(same_modes(shell.modes(), cooked));
  shell.type("fg\n");
  shell.expect("read a");
  shell.type("word\n");
  shell.expect("got word");
  CHECK(shell.status() == "0");
}

TEST_CASE("Ctrl-Z suspends jail although the command ignored an earlier jail signal TSTP") {
  Shell shell(true);
  shell.Scene::write("job.sh",
                     "trap 'trap - TSTP; echo went on' TSTP; echo started; read a; read b");
  shell.type("$J --name job sh job.sh\n");
  shell.expect("started");
  REQUIRE(shell.jail({"signal", "job", "TSTP"}));
  shell.expect("went on");
  shell.type("\032");
  shell.expect("Stopped");
  CHECK(shell.status() == "148");
  CHECK(shell.jail({"stop", "job"}));
}

TEST_CASE("a background job runs, and stops when it needs the terminal") {
  Shell shell(GENERATE(false, true));
  const termios cooked = shell.modes();
  shell.type("$J sh -c 'echo in\"\"-back; read a; echo got $a' &\n");
  shell.expect("in-back");
  shell.expect("Stopped");
  CHECK(same_modes(shell.modes(), cooked));
  shell.type("fg\n");
  shell.expect("read a");
  shell.type("word\n");
  shell.expect("got word");
  CHECK(shell.status() == "0");
}

TEST_CASE("a shell inside has job control of its own") {
  Scene s;
  Pty pty(s.jailed({"--env", "PS1=INNER>", "bash", "--norc", "--noediting", "-i"}));
  CHECK_THAT(pty.expect("INNER>"), !has("job control"));
  pty.type("sh -c 'echo st\"\"arted; exec sleep 600'\n");
  pty.expect("started");
  pty.type("\032");
  pty.expect("Stopped");
  pty.type("kill -KILL %1; exec sh -c 'exit 3'\n");
  CHECK(pty.finish().code == 3);
}

TEST_CASE("without a command, jail starts the user's shell") {
  const Scene s;
  Pty pty(s.jailed({}));
  pty.type("echo in-$(hostname); exit\n");
  CHECK_THAT(pty.finish().out, has("in-jail"));
}

TEST_CASE("keys arrive at once and unchanged, a lone Escape too") {
  const Scene s;
  Pty pty(s.jailed({kProbe, "keys"}));
  pty.expect("raw;");
  for (const char key : std::string("\033\003\032\r\377\023", 6)) {
    pty.type({key});
    CHECK(pty.expect(sys::format("key {:02x};", static_cast<unsigned char>(key))).empty());
  }
  pty.type("q");
  CHECK(pty.finish());
}

TEST_CASE("modes are restored after a crash in raw mode") {
  const Scene s;
  const Strings crash = {
      "sh", "-c", sys::format("printf '\\033[?1049h\\033[?25l\\033[?1000h'; exec {} keys", kProbe)};
  const bool jailed = GENERATE(false, true);
  Pty pty(jailed ? s.jailed(Strings{"--read", kProbe} + crash) : s.command(crash));
  pty.expect("raw;");
  REQUIRE(pty.is_raw());
  pty.type("!");
  const Result result = pty.finish();
  CHECK(result.signal == SIGSEGV);
  CHECK(pty.is_raw() == !jailed);
  if (jailed) CHECK_THAT(result.out, has("\033[?1049l") && has("\033[?25h") && has("\033[?1000l"));
}

TEST_CASE("output is relayed byte for byte, to the last one") {
  const Scene s;
  std::string bytes;
  for (unsigned i = 0; i < 400000; ++i) bytes += static_cast<char>(i * i / 7);
  s.write("data", bytes + "\033]0;title\a\033]8;;https://example.test\033\\\033]520;x\a❝52;\033");
  const Strings show = {"sh", "-c", GENERATE("cat data", "stty -opost; cat data")};
  const Result outside = Pty(s.command(show)).finish();
  REQUIRE(outside.out.size() > bytes.size());
  CHECK((Pty(s.jailed(show)).finish().out == outside.out));
}

TEST_CASE("input cannot be pushed into the terminal") {
  const Scene s;
  const std::string action = GENERATE("tiocsti", "tiocsti-high");
  Command outside = s.command({kProbe, action});
  outside.before = [] { std::ignore = ::setresuid(0, 0, 0); };  // Some kernels keep it for root.
  Pty open(outside);
  CHECK(open.finish());
  CHECK(open.unread_input() == "pushed\n");

  Pty jailed(s.jailed({"-q", kProbe, action}));
  CHECK(jailed.finish().out == "EPERM\r\n");
  CHECK(jailed.unread_input().empty());

  // TIOCLINUX means something only on a virtual console; elsewhere the driver says ENOTTY.
  CHECK(Pty(s.command({kProbe, "tioclinux"})).finish().out == "ENOTTY\r\n");
  CHECK(Pty(s.jailed({"-q", kProbe, "tioclinux"})).finish().out == "EPERM\r\n");
}

TEST_CASE("clipboard access is dropped and reported, unless it is asked for") {
  const Scene s;
  const std::string whole = "a\033]52;c;aGk=\ab";
  CHECK(Pty(s.command({"sh", "-c", kSetClipboard})).finish().out == whole);
  CHECK(Pty(s.jailed({"-q", "--clipboard", "sh", "-c", kSetClipboard})).finish().out == whole);
  CHECK(Pty(s.jailed({"-q", "sh", "-c", kSetClipboard})).finish().out == "ab");
  CHECK_THAT(Pty(s.jailed({"sh", "-c", kSetClipboard})).finish().out,
             has("abjail: dropped 1 clipboard request") && has("--clipboard"));
}

TEST_CASE("a stream that is redirected stays so on a terminal") {
  Shell shell(GENERATE(false, true));
  shell.type(
      "$J sh -c 'for i in 0 1 2; do test -t $i && printf \"tty$i \"; done; echo err\"\"or >&2; "
      "echo' | tr a-z A-Z\n");
  CHECK_THAT(shell.expect("READY>"), has("TTY0 TTY2 \r\n") && has("error\r\n") && !has("\r\r"));
  shell.type("echo piped | $J sh -c 'cat; read a < /dev/tty; echo got $a' 2> errors\n");
  shell.expect("piped\r\n");
  shell.type("word\n");
  shell.expect("got word");
  CHECK(shell.status() == "0");
}

TEST_CASE("in a pipeline the keyboard goes to whoever reads it") {
  Shell shell(GENERATE(false, true));
  SECTION("the pager") {
    shell.type(
        "$J sh -c 'echo up; until [ -e done ]; do sleep 0.02; done' | (read a; echo is-$a; read b "
        "< /dev/tty; echo pager-$b; touch done)\n");
    shell.expect("is-up");
    shell.type("key\n");
    CHECK_NOTHROW(shell.expect("pager-key"));
  }
  SECTION("a command that reads") {
    shell.type("$J sh -c 'read a; echo got-$a' | cat\nword\n");
    CHECK_NOTHROW(shell.expect("got-word"));
  }
  SECTION("a command that polls") {
    shell.type("$J $P poll-line | cat\nword\n");
    CHECK_NOTHROW(shell.expect("got word"));
  }
  SECTION("a password prompt") {
    shell.type(
        "$J sh -c 'stty -echo; echo ask\"\"ing >&2; read a; stty echo; echo got-${#a}' | cat\n");
    shell.expect("asking");
    shell.type("hunter2\n");
    CHECK_THAT(shell.expect("got-7"), !has("hunter2"));
  }
  CHECK(shell.status() == "0");
}

TEST_CASE("closing the terminal hangs the command up") {
  const Scene s;
  Pty pty(s.jailed(
      {"sh", "-c", "trap 'touch hung-up; exit 9' HUP; echo ready; while :; do sleep 0.05; done"}));
  pty.expect("ready");
  pty.hang_up();
  CHECK(pty.finish().code == 9);
  CHECK(s.exists("hung-up"));
}

TEST_CASE("colour follows the terminal and NO_COLOR") {
  Scene s;
  CHECK_THAT(Pty(s.jailed({"--wrong"})).finish().out, !has("\033"));
  s.env.erase("NO_COLOR");
  CHECK_THAT(Pty(s.jailed({"--wrong"})).finish().out, has("\033[1;31m"));
  CHECK_THAT(s.jail({"--wrong"}).err, !has("\033"));
}

}  // namespace jail::test::THIS_FILE
