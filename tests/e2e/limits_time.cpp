#include <csignal>

#include "support/catch.h"
#include "support/pty.h"
#include "support/scene.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

/// A busy machine can hold a command up for any time. So a try that falls short is repeated with a
/// limit of twice as many seconds. A fault in jail fails them all.
bool with_enough_time(const std::function<bool(int seconds)>& attempt) {
  for (int seconds = 1; seconds <= 16; seconds *= 2) {
    if (attempt(seconds)) return true;
  }
  return false;
}

std::vector<pid_t> jail_processes() { return processes_with(kJail + std::string(1, '\0')); }

}  // namespace

TEST_CASE("limits: a timeout asks every process to end, and exits 124") {
  const Scene s;
  const std::string script =
      "setsid sh -c 'trap \"touch asked; exit\" TERM; while :; do sleep 0.1; done' & "
      "trap 'until [ -e asked ]; do sleep 0.1; done; echo tidy; exit 0' TERM; sleep 600 & wait";
  Result result;
  std::string limit;
  CHECK(with_enough_time([&](int seconds) {
    limit = sys::format("{}s", seconds);
    s.prepare("rm -f asked");
    result = s.jail_sh(script, {"-q", "--timeout", limit});
    return result.out == "tidy\n";
  }));
  CHECK(result.code == 124);
  CHECK_THAT(result.err,
             has("jail: the command reached the timeout of " + limit) && has("--timeout"));
}

TEST_CASE("limits: a command that ignores the request is killed") {
  const Scene s;
  CHECK(s.jail_sh("trap '' TERM; sleep 600", {"--timeout", "1s"}).code == 124);
  CHECK(s.jail_sh("sleep 600", {"--timeout", "1ms"}).code == 124);
}

TEST_CASE("limits: a command within its time keeps its status and its streams") {
  const Scene s;
  const Result result =
      s.jail_sh("sleep 0.3; exit 7", {"--timeout", "3000d", "--idle-timeout", "1h"});
  CHECK(result.code == 7);
  CHECK(result.err.empty());
  CHECK(
      s.host_sh(sys::format("{} --timeout 1h sh -c 'exec >&-; until [ -e eof ]; do sleep 0.02; "
                            "done' | (cat; touch eof)",
                            kJail)));
}

TEST_CASE("limits: the timeout holds when the command has jail suspended") {
  const Scene s;
  // A shell with job control, since the kernel suspends no job that nobody could continue.
  Pty shell(s.command({"sh", "-i"}));
  CHECK(with_enough_time([&](int seconds) {
    shell.type(
        sys::format("{} --timeout {}s sh -c 'trap \"\" TERM; while :; do kill -STOP $$; done'\n",
                    kJail, seconds));
    return shell.expect("reached the timeout").find("Stopped") != std::string::npos;
  }));
  CHECK(eventually([] { return jail_processes().empty(); }));
}

TEST_CASE("limits: output keeps a command from being idle, wherever it goes") {
  const Scene s;
  const std::string sink = GENERATE("pipe", "file", "terminal");
  CAPTURE(sink);
  Result result;
  CHECK(with_enough_time([&](int seconds) {
    const Strings words = {
        "--idle-timeout", std::to_string(seconds), "sh", "-c",
        sys::format("for i in $(seq {}); do /bin/echo line; sleep 0.1; done; touch done; "
                    "while :; do sleep 0.1; done",
                    20 * seconds)};
    if (sink == "pipe") result = s.jail(words);
    if (sink == "file")
      result = s.host(Strings{"sh", "-c", "\"$@\" > ~/log 2>&1", "sh", kJail} + words);
    if (sink == "terminal") result = Pty(s.jailed(words)).finish();
    return s.exists("done");
  }));
  CHECK(result.code == 124);
  CHECK_THAT(result.out + result.err + s.read("~/log"), has("idle timeout of "));
}

TEST_CASE("limits: an undumpable command is not taken for idle while it writes") {
  const Scene s;
  const std::string script = R"(import ctypes, sys, time
ctypes.CDLL(None).prctl(4, 0, 0, 0, 0)
for i in range(20 * int(sys.argv[1])): print(i); time.sleep(0.1)
print("done")
time.sleep(600))";
  CHECK(with_enough_time([&](int seconds) {
    const std::string limit = std::to_string(seconds);
    const Result result = s.jail({"--idle-timeout", limit, "python3", "-uc", script, limit});
    return result.code == 124 && result.out.ends_with("done\n");
  }));
}

TEST_CASE("limits: nothing runs on once either watcher is killed") {
  const Scene s;
  const auto processes = [&](const Strings& options) {
    auto jail = std::make_unique<Process>(
        s.jailed(options + Strings{"sh", "-c", "echo ready; exec sleep 600"}));
    REQUIRE(jail->read_line() == "ready");
    const auto children = sys::split(
        sys::read_file(sys::format("/proc/{0}/task/{0}/children", jail->pid())).value_or(""), ' ');
    return std::pair(std::move(jail), children);
  };
  SECTION("without limits there is only init") { CHECK(processes({}).second.size() == 1); }
  SECTION("the supervisor") { processes({"--timeout", "1h"}).first->signal(SIGKILL); }
  SECTION("the limit monitor") {
    const auto [jail, children] = processes({"--timeout", "1h"});
    REQUIRE(children.size() == 2);
    ::kill(std::stoi(children.back()), SIGKILL);
    const Result result = jail->finish();
    CHECK(result.signal == SIGKILL);
    CHECK_THAT(result.err, has("enforces the limits has died"));
  }
  CHECK(eventually([] { return jail_processes().empty(); }));
}

}  // namespace jail::test::THIS_FILE
