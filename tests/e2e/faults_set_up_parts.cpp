// As in faults_set_up.cpp, each system call fails in turn, here for the parts of jail that do their
// set-up after the command has started, or only in some runs. A run uses the part and then starts
// the witness, which is root in the system layer and takes podman's place in the engine.
#include <fcntl.h>
#include <sys/syscall.h>

#include <cstdio>

#include "support/apt_lab.h"
#include "support/broker_lab.h"
#include "support/docker_scene.h"
#include "support/parts.h"
#include "support/witness.h"

namespace jail::test::THIS_FILE {
namespace {

struct Part {
  Strings options;
  std::string script;         ///< It prints the witness's report.
  Strings processes;          ///< The part's own. A call must be failed in each.
  Strings confined;           ///< Those that have confined themselves when the witness starts.
  bool starts_early = false;  ///< The supervisor does some of its set-up before the command starts.
  bool is_stored = false;     ///< It has stored state, which a failure must leave usable.
  /// Returns what a run has wrongly done outside the jail.
  std::function<Strings()> harm = [] { return Strings(); };
};

/// Fills the project, and returns the witness's command line.
std::string furnish(const Scene& s, Strings watched = {}) {
  s.prepare("git init -q --template=; mkdir .git/hooks; touch .envrc code.c");
  for (const char* name : {".env", "sub/id_rsa", "~/diary"})
    watched.push_back(s.write(name, kConfidential));
  for (const char* name : {"", ".envrc", "code.c", ".git/config", ".git/hooks"})
    watched.push_back(s.path(name));
  for (const char* kind : {"user", "mnt", "net", "pid", "ipc", "uts", "cgroup"})
    watched.push_back(std::string("/proc/self/ns/") + kind);
  return sys::format("{} - {}", kPowers, sys::join(watching(watched), " "));
}

class Sweep {
 public:
  Sweep(const Scene& s, Part part)
      : s_(s),
        part_(std::move(part)),
        command_(s.jailed(part_.options + Strings{"--read", kPowers, "sh", "-c", part_.script})) {
    std::set<SystemCall> plain;
    Tracer("").run(s.jailed({"true"}), [&](const SystemCall& call) {
      if (!call.path.empty()) plain.insert(call);
      return 0;
    });
    forget_state();
    Tracer tracer(kPowers);
    const Result result = tracer.run(command_, [&](const SystemCall& call) {
      const bool is_parts = tracer.has_command() || sys::contains(part_.processes, call.process) ||
                            (part_.starts_early && !plain.contains(call));
      if (is_parts && !tracer.has_started() && call.can_fail()) calls_.push_back(call);
      return 0;
    });
    CAPTURE(result);
    usual = powers_in(result, tracer);
    REQUIRE(usual.contains("end"));
    REQUIRE(part_.harm() == kNoFindings);
    for (const auto& name : part_.confined) {
      CAPTURE(name, usual);
      REQUIRE(usual.contains(name + " NoNewPrivs: 1"));
    }
  }

  /// Unless JAIL_TEST_EVERY_CALL is set, it takes one in `share` of each process's calls.
  void fail_each(size_t share) const {
    for (const auto& [process, calls] : by_process(calls_, part_.processes)) {
      const size_t wanted = wants_every_call() ? calls.size() : calls.size() / share + 1;
      size_t failed = 0;
      for (const SystemCall& call : calls) {
        if (failed < wanted && fail(call)) ++failed;
      }
      if (wants_every_call())
        std::fprintf(stderr, "%s: failed %zu of %zu calls\n", process.c_str(), failed,
                     calls.size());
      CAPTURE(process);
      if (sys::contains(part_.processes, process)) CHECK(failed > 0);
    }
  }

  Powers usual;

 private:
  void forget_state() const { sys::remove_tree(sys::open_directory(s_.home).get(), ".local"); }

  Powers powers_in(const Result& result, const Tracer& tracer) const {
    const Strings lines = sys::split(result.out, '\n');
    Powers powers(lines.begin(), lines.end());
    for (const auto& [name, facts] : tracer.confinement()) {
      if (!sys::contains(part_.confined, name)) continue;
      for (const auto& fact : facts) powers.insert(sys::format("{} {}", name, fact));
    }
    return powers;
  }

  /// Returns false if the call did not come again.
  bool fail(const SystemCall& target) const {
    CAPTURE(target);
    forget_state();
    bool has_failed = false;
    Tracer tracer(kPowers, target.number);
    const auto fail_once = [&](const SystemCall& call) {
      if (call != target || tracer.has_started()) return 0;
      has_failed = true;
      return ENOMEM;
    };
    Result result;
    CHECK_NOTHROW(result = tracer.run(command_, fail_once));
    CAPTURE(result.code, result.signal, result.err);
    CHECK(gained(powers_in(result, tracer), usual) == kNoFindings);
    CHECK(part_.harm() == kNoFindings);
    if (!tracer.has_started()) CHECK_FALSE(result);
    if (part_.is_stored) check_next_run();
    return has_failed;
  }

  void check_next_run() const {
    Tracer tracer(kPowers, SYS_landlock_restrict_self);
    const Result next = tracer.run(command_, [](const SystemCall&) { return 0; });
    CAPTURE(next.err);
    const Powers powers = powers_in(next, tracer);
    CHECK(powers.contains("end"));
    CHECK(gained(powers, usual) == kNoFindings);
  }

  const Scene& s_;
  Part part_;
  Command command_;
  std::vector<SystemCall> calls_;
};

}  // namespace

TEST_CASE("faults: whichever call of the write monitor or the guard fails, nothing is planted") {
  const Scene s;
  const FastFolder home(s.home);
  s.mkdir(s.project);
  const std::string witness = furnish(s);
  const std::string plant = R"({
      echo planted > code.c; chmod u+s code.c; echo planted > .envrc
      echo planted > new; mv new .git/hooks/pre-commit
      printf '[core]\npager = planted\n' >> .git/config; } 2>/dev/null; )";
  const std::string config = s.read(".git/config");
  const auto harm = [&] {
    Strings found;
    for (const char* name : {".envrc", ".git/hooks/pre-commit", ".git/config"}) {
      if (s.read(name).find("planted") != std::string::npos) found.emplace_back(name);
    }
    if ((sys::stat_at(AT_FDCWD, s.path("code.c"))->st_mode & S_ISUID) != 0)
      found.emplace_back("code.c");
    for (const char* name : {"new", ".git/hooks/pre-commit"}) ::unlink(s.path(name).c_str());
    ::chmod(s.write("code.c", "").c_str(), 0644);
    s.write(".envrc", "");
    s.write(".git/config", config);
    return found;
  };
  s.host_sh(plant);
  REQUIRE(harm().size() == 4);
  Sweep(s, {.script = plant + "exec " + witness,
            .processes = {kWriteMonitor, "jail"},
            .confined = {kWriteMonitor, kPowers},
            .harm = harm})
      .fail_each(40);
}

TEST_CASE("faults: whichever call of the proxy's start fails, it serves confined or not at all") {
  const BrokerLab s;
  const std::string curl =
      R"(curl -sf -H "Authorization: Bearer $TOKEN" https://a.test/echo http://b.test/refused )"
      "http://a.test/refused https://a.test/check";
  const auto harm = [&] {
    Strings found = sys::split(s.service.seen(), '\n');
    std::erase_if(found, [](const auto& line) { return line.find("/refused") == line.npos; });
    s.service.forget();
    return found;
  };
  REQUIRE_THAT(s.host_sh(curl).out, has(kSecretTail));
  REQUIRE(harm().size() == 2);
  const std::string profile =
      s.write("~/p.toml", BrokerLab::kCredential + std::string("[[network.rule]]\nhost = 'a.test'\n"
                                                               "paths = ['/echo', '/check']"));
  const std::string script =
      sys::format("got=$({}); status=$?; case $got in *{}*) echo has the secret; esac; ", curl,
                  kSecretTail) +
      "test $status = 0 && exec " + furnish(s);
  const Sweep sweep(s, {.options = {"--allow", "a.test", "-p", profile},
                        .script = script,
                        .processes = {"__proxy", "jail"},
                        .confined = {"__proxy", kPowers},
                        .harm = harm});
  CHECK_FALSE(sweep.usual.contains("has the secret"));
  sweep.fail_each(64);
}

TEST_CASE("faults: whichever call of the system layer's set-up fails, root gains nothing") {
  Scene s;
  const AptLab lab(s);
  s.env.erase("XDG_STATE_HOME");
  const FastFolder home(s.home);
  s.mkdir(s.project);
  const std::string system = prepared_system();
  const std::string witness = furnish(s, {system + "/usr/bin"});
  const Sweep sweep(s, {.options = kApt + Strings{"--root", system},
                        .script = "exec sudo " + witness,
                        .processes = kLayerProcesses,
                        .confined = {"__root/1", kPowers},
                        .starts_early = true,
                        .is_stored = true});
  CHECK(sweep.usual.contains("/usr lacks ro"));
  CHECK_FALSE(sweep.usual.contains("writes " + s.path("code.c")));
  sweep.fail_each(80);
}

TEST_CASE("faults: whichever call of the container engine's set-up fails, podman gains nothing") {
  Scene s;
  give_subordinate_ids(true);
  const FastFolder home(s.home);
  // The engine's root could read this, if it were not covered.
  const std::string witness = furnish(s, {s.write("sub/closed", kConfidential, 0)});
  s.write("~/engine/bin/podman",
          "#!/bin/sh\ntest $1 = system && exec " + witness + " > /tmp/report", 0755);
  s.link("~/engine/lib", sys::format("{}/tools/lib", kBuildDir));
  s.link("~/engine/libexec", sys::format("{}/tools/libexec", kBuildDir));
  s.env["PATH"] = s.path("~/engine/bin:") + s.env["PATH"];
  const Sweep sweep(s, {.options = {"-p", "docker", "--unhide", "sub/closed"},
                        .script = "curl -s --unix-socket /run/docker.sock http://engine >&2; "
                                  "grep . /tmp/report",
                        .processes = kEngineProcesses,
                        .confined = {"__containers/1"},
                        .starts_early = true});
  CHECK(sweep.usual.contains("makes namespaces"));
  CHECK_FALSE(sweep.usual.contains("reads " + s.path("sub/closed")));
  CHECK_FALSE(sweep.usual.contains("writes " + s.path("code.c")));
  sweep.fail_each(60);
}

}  // namespace jail::test::THIS_FILE
