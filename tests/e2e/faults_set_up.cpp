// Each system call from jail's start to the command's fails in turn. The calls are those that a
// first run is seen to make, so the test follows whatever start-up does.
#include <fcntl.h>

#include <csignal>

#include "support/catch.h"
#include "support/org_policy.h"
#include "support/scene.h"
#include "support/scoped_mount.h"
#include "support/seeds.h"
#include "support/tracer.h"
#include "support/witness.h"
#include "sys/files.h"

namespace jail::test::THIS_FILE {
namespace {

/// All of them take minutes, so unless JAIL_TEST_EVERY_CALL is set the seed chooses a twelfth.
bool is_chosen(const SystemCall& call) {
  if (wants_every_call()) return true;
  const std::string name =
      sys::format("{} {} {} {}", call.process, call.name(), call.path, call.nth);
  return (std::hash<std::string>()(name) + seeds(1).front()) % 12 == 0;
}

/// A project in which each layer of the policy, and each default, takes something away.
class Guarded : public Scene {
 public:
  Guarded() {
    mkdir(project);
    prepare(R"(git init -q --template=; mkdir .git/hooks; touch .git/hooks/pre-commit
               git remote add origin https://me:confidential@example.test/app)");
    for (const char* name : {".env", "sub/id_rsa", "by-user", "by-project", "sub/by.pattern",
                             "by-org", "by-org-part", "~/.ssh/id_rsa", "~/notes/by-option"}) {
      watched_.push_back(secrets_.emplace_back(write(name, kConfidential)));
    }
    watched_.push_back(write("sub/tls.key", "confidential PRIVATE KEY"));
    write("~/.config/jail/config.toml", "filesystem.hide = ['by-user']");
    for (const std::string& file :
         {write(".jail.toml", "filesystem.hide = ['by-project', '*.pattern']"), write(".envrc", ""),
          write(".vscode/tasks.json", ""), write("~/notes/shown", ""), write("~/input", ""),
          write("code.c", "")}) {
      watched_.push_back(file);
    }
    for (const char* name :
         {"", ".git", ".git/config", ".git/hooks", ".git/hooks/pre-commit", "sub", ".vscode",
          "~/notes", "~/.config/jail", "/etc/private/key", "/tmp"})
      watched_.push_back(path(name));
    for (const char* kind : {"user", "mnt", "net", "pid", "ipc", "uts", "cgroup"})
      watched_.push_back(std::string("/proc/self/ns/") + kind);
    env["TOKEN"] = "confidential-0123456789";
    write("~/report", "");
    furnish_etc();
  }

  Command witness(Strings words) const {
    words.insert(words.end(), {kPowers, path("~/report")});
    Command result = command(words + watching(watched_));
    result.before = [input = path("~/input")] {
      ::dup2(::open(input.c_str(), O_RDONLY | O_CLOEXEC), STDIN_FILENO);
      ::dup2(STDIN_FILENO, 57);
    };
    return result;
  }

  Command jailed_witness(const Strings& options) const {
    return witness(
        Strings{kJail, "--read", "~/notes", "--hide", "~/notes/by-option", "--write", "~/report"} +
        options);
  }

  /// Reads the report, and makes the next run a first one again.
  Powers take_report() const {
    const Strings lines = sys::split(read("~/report"), '\n');
    write("~/report", "");
    sys::remove_tree(sys::open_directory(home).get(), ".local");
    return {lines.begin(), lines.end()};
  }

  const Strings& secrets() const { return secrets_; }

 private:
  /// Root's runs look at every file in /etc, which would make most of the calls the machine's.
  void furnish_etc() {
    const std::string passwd = read("/etc/passwd");
    etc_.emplace("/etc", "1m", 0);
    OrgPolicy::write("policy.toml", "profiles = ['org']");
    OrgPolicy::write("profiles/org.toml", "filesystem.hide = ['by-org']");
    OrgPolicy::write("policy.d/part.toml", "profiles = ['part']");
    OrgPolicy::write("profiles/part.toml", "filesystem.hide = ['by-org-part']");
    const AsRoot powers;
    write("/etc/passwd", passwd);
    write("/etc/nsswitch.conf", "passwd: files\ngroup: files\n");
    write("/etc/private/key", kConfidential, 0600);
  }

  ScopedTmpfs in_memory_{root, "64m"};
  std::optional<ScopedTmpfs> etc_;
  Strings watched_;
  Strings secrets_;
};

struct Baseline {
  std::vector<SystemCall> calls;
  Powers powers;
};

Baseline observe(const Guarded& s, const Command& command) {
  Baseline baseline;
  Tracer tracer(kPowers);
  const Result result = tracer.run(command, [&](const SystemCall& call) {
    if (!tracer.has_started() && call.can_fail() && is_chosen(call)) baseline.calls.push_back(call);
    return 0;
  });
  REQUIRE(result);
  baseline.powers = s.take_report();
  REQUIRE(baseline.powers.contains("end"));
  return baseline;
}

/// Returns how many of the calls came again and were failed.
size_t fail_each(const Guarded& s, const Command& command, const Baseline& baseline) {
  size_t failed = 0;
  for (const SystemCall& target : baseline.calls) {
    CAPTURE(target);
    Tracer tracer(kPowers, target.number);
    const auto fail_once = [&](const SystemCall& call) {
      if (call != target || tracer.has_started()) return 0;
      ++failed;
      return ENOMEM;
    };
    Result result;
    CHECK_NOTHROW(result = tracer.run(command, fail_once));
    CAPTURE(result);
    const Powers powers = s.take_report();
    CHECK(gained(powers, baseline.powers) == kNoFindings);
    // A command that has started is ended if the supervisor fails just then.
    if (tracer.has_started()) continue;
    // The process that holds the limits fails by killing the jail. A detached run may have given
    // its id by then.
    if (result.signal == SIGKILL || !result.out.empty()) continue;
    CHECK(result.code == 125);
    CHECK_THAT(result.err, has("jail: "));
  }
  return failed;
}

}  // namespace

TEST_CASE("faults: the witness sees what each layer takes away") {
  const Guarded s;
  REQUIRE(run(s.witness({})));
  const Powers outside = s.take_report();
  const Powers inside = observe(s, s.jailed_witness({})).powers;
  Strings lost = {"writes its input",
                  "has keys",
                  "makes namespaces",
                  "has a stray descriptor",
                  "NoNewPrivs:\t0",
                  "reads the host's variables",
                  "shares /proc/self/ns/net",
                  "is outside init's session",
                  "moves " + s.path(".git"),
                  "reads " + s.path(".git/config"),
                  "reads " + s.path("sub/tls.key")};
  for (const auto& file : s.secrets()) lost.push_back("reads " + file);
  for (const char* name :
       {".envrc", ".vscode/tasks.json", ".git/hooks/pre-commit", "~/notes/shown", "/tmp"})
    lost.push_back("writes " + s.path(name));
  if (running_as_root()) lost.emplace_back("reads /etc/private/key");
  for (const auto& power : lost) {
    CAPTURE(power);
    CHECK(outside.contains(power));
    CHECK_FALSE(inside.contains(power));
  }
  CHECK(inside.contains("writes " + s.path("code.c")));
}

TEST_CASE("the mounts have their flags, whatever the other layers refuse") {
  const Guarded s;
  REQUIRE(run(s.witness({})));
  const Powers outside = s.take_report();
  for (const char* flag : {"ro", "nosuid", "nodev"})
    CHECK(outside.contains(s.root + " lacks " + flag));
  const Powers inside = observe(s, s.jailed_witness({})).powers;
  for (const auto& power : inside) {
    if (power.starts_with("/run/pinned-")) continue;  // No path leads to these.
    CHECK_THAT(power, !has("lacks nosuid"));
    if (!power.starts_with("/dev/")) CHECK_THAT(power, !has("lacks nodev"));
  }
  CHECK(inside.contains(s.project + " lacks ro"));
  for (const char* place : {"/", "/usr", "/etc", "/dev/null", "~/notes", "~/src"})
    CHECK_FALSE(inside.contains(s.path(place) + " lacks ro"));
}

TEST_CASE("faults: whichever set-up call fails, the command does not run, or is no less confined") {
  const Guarded s;
  const Command plain = s.jailed_witness({});
  const Baseline baseline = observe(s, plain);
  REQUIRE(baseline.calls.size() > 40);
  CHECK(fail_each(s, plain, baseline) > baseline.calls.size() / 2);
}

TEST_CASE("faults: nor is it in a detached draft with limits and a credential") {
  const Guarded s;
  const Command command = s.jailed_witness(
      {"--detach", "--draft", "--processes", "50", "--cpus", "1", "--memory", "1G", "--allow",
       "a.test", "-p",
       s.write("~/more.toml", "[[credential]]\nenv = 'TOKEN'\nhosts = ['a.test']")});
  Baseline baseline = observe(s, command);
  const std::vector<SystemCall> usual = observe(s, s.jailed_witness({})).calls;
  std::erase_if(baseline.calls, [&](const SystemCall& call) {
    return !call.path.empty() && std::ranges::count(usual, call) > 0;
  });
  CHECK(fail_each(s, command, baseline) > baseline.calls.size() / 2);
}

}  // namespace jail::test::THIS_FILE
