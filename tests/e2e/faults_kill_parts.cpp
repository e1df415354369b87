// As in faults_kill.cpp, SIGKILL at random system calls, here while the proxy, the system layer or
// the container engine is at work, with the real curl, apt and podman.
#include <fcntl.h>
#include <sys/syscall.h>

#include <csignal>

#include "support/apt_lab.h"
#include "support/broker_lab.h"
#include "support/docker_scene.h"
#include "support/parts.h"
#include "support/witness.h"

namespace jail::test::THIS_FILE {
namespace {

struct Work {
  Command command;
  std::string output;  ///< Of a run that works.
  Strings processes;   ///< They take turns to supply the moment.
  size_t kills = 0;    ///< JAIL_TEST_EVERY_CALL makes them fifteen times as many.
  std::function<void()> reset = [] {};
};

/// Kills the process that makes the call, the supervisor or init. False if the call did not come.
bool kill_at(const Scene& s, const Work& work, const SystemCall& moment, const std::string& aim) {
  CAPTURE(seeds(1), moment, aim);
  work.reset();
  const std::string mounts = s.read("/proc/self/mountinfo");
  bool has_killed = false;
  Tracer tracer("", moment.number);
  const auto kill_once = [&](const SystemCall& call) {
    if (call != moment) return 0;
    pid_t victim = aim == "caller" ? tracer.caller() : tracer.init();
    if (aim == "supervisor" || victim == 0) victim = tracer.supervisor();
    has_killed = ::kill(victim, SIGKILL) == 0;
    return 0;
  };
  Result killed;
  CHECK_NOTHROW(killed = tracer.run(work.command, kill_once));  // It throws if any process stays.
  if (!has_killed) return false;
  CHECK(s.read("/proc/self/mountinfo") == mounts);
  CHECK(sys::list_directory(AT_FDCWD, "/tmp").empty());
  const Result next =
      Tracer("", SYS_landlock_restrict_self).run(work.command, [](const auto&) { return 0; });
  CAPTURE(killed, next);
  CHECK(next.code == 0);
  CHECK(next.out == work.output);
  return true;
}

void kill_at_random(const Scene& s, const Work& work) {
  std::vector<SystemCall> calls;
  const Result whole = Tracer("").run(work.command, [&](const SystemCall& call) {
    calls.push_back(call);
    return 0;
  });
  CAPTURE(whole);
  REQUIRE(whole.out == work.output);
  auto moments = by_process(calls, work.processes);
  Dice dice(seeds(1).front());
  for (size_t kills = 0; kills < work.kills * (wants_every_call() ? 15 : 1); ++kills) {
    const auto& choices = moments.at(work.processes[kills % work.processes.size()]);
    // In the first round, each of the part's processes is killed itself.
    const std::string aim = kills < work.processes.size()
                                ? "caller"
                                : dice.pick(Strings{"caller", "supervisor", "init"});
    // A call that depends on timing may not come again.
    for (int tries = 0; !kill_at(s, work, dice.pick(choices), aim); ++tries) REQUIRE(tries < 20);
  }
}

}  // namespace

TEST_CASE("faults: killed while the proxy works, jail leaves nothing, and the next run works") {
  const BrokerLab s;
  const Strings curl = {"sh", "-c",
                        R"(curl -s -H "Authorization: Bearer $TOKEN" https://a.test/check)"};
  kill_at_random(s, {.command = s.jailed(s.with(BrokerLab::kCredential) + curl),
                     .output = "accepted\n",
                     .processes = {"__proxy"},
                     .kills = 12});
}

TEST_CASE("faults: killed while apt installs, jail leaves nothing, and the layer works") {
  Scene s;
  const AptLab lab(s);
  s.env.erase("XDG_STATE_HOME");
  const FastFolder home(s.home);
  s.mkdir(s.project);
  const Strings install = {"--root", prepared_system(), "sh", "-c", R"(
      sudo sh -c 'apt-get update && apt-get install -y acme-tool acme-slow' >&2 &&
      acme-tool && acme-slow && cat /etc/acme.conf /etc/acme-slow && dpkg --audit)"};
  const auto forget = [&] { sys::remove_tree(sys::open_directory(s.home).get(), ".local"); };
  kill_at_random(s, {.command = s.jailed(kApt + install),
                     .output = "tool 2\nwhole\nsetting 2\n",
                     .processes = kLayerProcesses + Strings{"jail"},
                     .kills = 8,
                     .reset = forget});
}

TEST_CASE("faults: killed while podman works, jail leaves nothing, and the store works") {
  const DockerScene s;
  const std::string run = "docker run --rm -v kept:/kept $SHELL_IMAGE ";
  const std::string remove = " && docker rmi -f $SHELL_IMAGE >&2";
  REQUIRE(s.docker_sh(run + "sh -c 'echo kept > /kept/note'" + remove));
  kill_at_random(
      s, {.command = s.jailed(s.options + Strings{"sh", "-c", run + "cat /kept/note" + remove}),
          .output = "kept\n",
          .processes = kEngineProcesses + Strings{"__containers/1"},
          .kills = 4});
  CHECK(s.jail({"clean", "--containers", "--yes"}));
  CHECK(s.prepare("find ~/.local/state -name storage").empty());
}

}  // namespace jail::test::THIS_FILE
