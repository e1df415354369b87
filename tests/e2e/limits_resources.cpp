#include <sched.h>
#include <sys/personality.h>

#include <csignal>

#include "support/catch.h"
#include "support/pty.h"
#include "support/scene.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

class LoadScene : public Scene {
 public:
  LoadScene() { prepare(sys::format("cp {}/tests/mocks/limits_load.py load.py", kSourceDir)); }

  /// Leaves stdin open, so that a load holds on until a limit ends it.
  Result held(Command command) const {
    command.argv = Strings{"sh", "-c", "mkfifo ~/in; exec \"$@\" <> ~/in", "sh"} + command.argv;
    return run(command);
  }
  Result held_sh(const std::string& script, const Strings& options) const {
    return held(jailed(options + Strings{"sh", "-c", script}));
  }
};

}  // namespace

TEST_CASE("limits: a memory hog is killed, whatever kind of memory it takes") {
  const LoadScene s;
  const std::string load = GENERATE("heap", "undumpable", "shared", "memfd");
  CAPTURE(load);
  const std::string script = sys::format("exec python3 load.py {} 128", load);
  CHECK(s.jail_sh(script).out == "holding\n");
  const Result result = s.held_sh(script, {"-q", "--memory", "64M"});
  CHECK(result.signal == SIGKILL);
  CHECK_THAT(result.err, has("memory limit of 64M") && has("--memory"));
}

TEST_CASE("limits: memory adds up over the tree and its folders, and the largest process goes") {
  const LoadScene s;
  const std::string other = GENERATE(
      "head -c 30M /dev/zero > /tmp/a; head -c 30M /dev/zero > /dev/shm/a",
      "(sleep 600 | setsid python3 load.py heap 55 > up &); until [ -s up ]; do sleep 0.1; done");
  const std::string script = other + "; python3 load.py heap 100 > /dev/null; echo status $?";
  const Result within = s.jail_sh(script, {"--memory", "300M"});
  CHECK(within.out + within.err == "status 0\n");
  s.prepare("rm -f up");
  const Result result = s.held_sh(script, {"--memory", "150M"});
  CHECK(result.out == "status 137\n");
  CHECK_THAT(result.err, has("memory limit of 150M"));
}

TEST_CASE("limits: memory that processes share counts once") {
  const Result result = LoadScene().jail_sh("python3 load.py copies 60 8", {"--memory", "150M"});
  CHECK(result.out + result.err == "8 60\n");
}

TEST_CASE("limits: the memory limit holds while jail is suspended") {
  const LoadScene s;
  s.write("script",
          "(setsid sh -c 'touch apart; until [ -e go ]; do sleep 0.1; done; mkfifo /tmp/in\n"
          "  python3 load.py heap 128 <> /tmp/in; echo $? > status' &)\n"
          "until [ -e apart ]; do sleep 0.02; done; kill -STOP $$");
  Pty shell(s.command({"sh", "-i"}));
  // A program that is to be logged cannot start while jail is suspended.
  shell.type(sys::format("{} -p {} --memory 64M sh script\n", kJail,
                         s.write("~/p.toml", "audit.programs = false\nfilesystem.monitor = true")));
  shell.expect("Stopped");
  s.write("go", "");
  CHECK(eventually([&] { return s.read("status") == "137\n"; }));
  shell.type("fg\n");
  shell.expect("memory limit of 64M");
}

TEST_CASE("limits: Node and Java run, for all the address space that they reserve") {
  const Scene s;
  s.write("Hi.java",
          "class Hi { public static void main(String[] a) { System.out.print(\"java\"); } }");
  const Result result =
      s.jail_sh("node -p 'new WebAssembly.Memory({initial: 1}) && \"node\"' && java -Xmx8g Hi.java",
                {"--memory", "400M", "--processes", "200", "--cpus", "1"});
  CHECK(result.out + result.err == "node\njava");
}

TEST_CASE("limits: each folder in memory is bounded") {
  const Scene s;
  const std::string folder = GENERATE("/tmp", "/var/tmp", "/dev/shm", "/run", "~");
  const std::string script = sys::format("head -c 9M /dev/zero > {}/big", folder);
  CHECK(s.jail_sh(script, {"--ephemeral"}));
  const Result result =
      s.jail_sh(script, {"--ephemeral", "-p", s.write("~/small.toml", "limits.tmp = '8M'")});
  CHECK(result.code == 1);
  CHECK_THAT(result.err, has("No space left") && has("is full: it reached the size limit of 8M"));
  CHECK(std::stoull(s.jail_sh("df --output=size -BM /tmp | tail -1").out) <= 4096);
}

TEST_CASE("limits: a fork loop gets exactly its number of processes") {
  const LoadScene s;
  const std::string machine_wide = sys::read_file("/proc/sys/kernel/pid_max").value_or("");
  const std::string script = "exec python3 load.py forks 60";
  CHECK(s.jail_sh(script).out == "60\nholding\n");
  const Result within = s.jail_sh(script, {"--processes", "100"});
  CHECK(within.out + within.err == "60\nholding\n");

  const Result result = s.held_sh(script, {"-q", "--processes", "20"});
  CHECK_FALSE(result);
  CHECK_THAT(result.err, has("limit of 20 processes") && has("--processes"));
  // Root on a kernel before 6.14, where the next test says what happens.
  const bool watched =
      s.jail({"explain", "--processes", "20"}).out.find("by watching") != std::string::npos;
  CHECK((watched ? running_as_root() : result.out == "20\n"));
  CHECK(sys::read_file("/proc/sys/kernel/pid_max") == machine_wide);
}

TEST_CASE("limits: a fork loop is stopped on an old kernel too") {
  const LoadScene s;
  Command command = s.jailed({"--processes", "20", "python3", "load.py", "forks", "60"});
  command.before = [] { ::personality(UNAME26); };
  const Result result = s.held(command);
  CHECK_FALSE(result);
  CHECK_THAT(result.err, has("limit of 20 processes"));
}

TEST_CASE("limits: threads count as processes, and those that have ended do not") {
  const LoadScene s;
  CHECK(s.jail_sh("exec python3 load.py threads 60").out == "60\n");
  // The kernel keeps no record of a refusal, so jail has to look while the threads are there.
  CHECK(eventually([&] {
    return s.jail_sh("exec python3 load.py threads 60", {"--processes", "20"})
               .err.find("limit of 20 processes") != std::string::npos;
  }));
  const Result serial =
      s.jail_sh("for i in $(seq 400); do /bin/true; done; echo done", {"--processes", "5"});
  CHECK(serial.out + serial.err == "done\n");
}

TEST_CASE("limits: the command cannot get more CPUs than it was given") {
  const LoadScene s;
  const Strings widen = {"python3", "load.py", "widen"};
  CHECK(s.jail(widen).out == s.host(widen).out);
  const std::string explained = s.jail({"explain", "--cpus", "1"}).out;
  if (explained.find("by a cgroup") != std::string::npos) {
    // scripts/test-cgroup shows the throttling.
    Process jail(s.jailed({"--cpus", "1", "sh", "-c", "echo $JAIL_SESSION; read line"}));
    CHECK(s.prepare(sys::format("cat $(find /sys/fs/cgroup -name jail-{})/cpu.max",
                                jail.read_line())) == "100000 100000\n");
    return;
  }
  CHECK_THAT(explained, has("1, by CPU affinity"));
  CHECK(s.jail(Strings{"--cpus", "1"} + widen).out == "1\n");
  CHECK(s.jail(Strings{"--cpus", "1.5"} + widen).out == "1\n");
  const Result fraction = s.jail({"--cpus", "0.5", "true"});
  CHECK(fraction.code == 125);
  CHECK_THAT(fraction.err, has("needs a cgroup"));
}

}  // namespace jail::test::THIS_FILE
