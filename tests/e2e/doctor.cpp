#include <fcntl.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <nlohmann/json.hpp>

#include "support/catch.h"
#include "support/container.h"
#include "support/scene.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

using Setting = std::function<void()>;

/// A filter that fails these calls. Like Docker's, it refuses clone only for a user namespace.
Setting refusing(const std::vector<int>& calls, int error) {
  return [=] {
    scmp_filter_ctx filter = ::seccomp_init(SCMP_ACT_ALLOW);
    const scmp_arg_cmp new_user{0, SCMP_CMP_MASKED_EQ, CLONE_NEWUSER, CLONE_NEWUSER};
    for (const int call : calls)
      ::seccomp_rule_add_array(filter, SCMP_ACT_ERRNO(error), call, call == SYS_clone ? 1 : 0,
                               &new_user);
    sys::check(::seccomp_load(filter), "load the test's filter");
  };
}

/// A filter that fails `call` with EINVAL if its second argument, under `mask`, is `value`. That is
/// how a kernel refuses a flag or a command that it does not know.
Setting not_knowing(int call, uint64_t mask, uint64_t value) {
  return [=] {
    scmp_filter_ctx filter = ::seccomp_init(SCMP_ACT_ALLOW);
    const scmp_arg_cmp argument{1, SCMP_CMP_MASKED_EQ, mask, value};
    ::seccomp_rule_add_array(filter, SCMP_ACT_ERRNO(EINVAL), call, 1, &argument);
    sys::check(::seccomp_load(filter), "load the test's filter");
  };
}

/// The limits on namespaces belong to a user namespace, so the machine's stay as they are.
Setting with_no_namespaces(const std::string& kind) {
  return [=] {
    const std::string map = sys::format("{0} {0} 1", ::geteuid());
    ::prctl(PR_SET_DUMPABLE, 1);
    sys::check(::unshare(CLONE_NEWUSER), "make the test's user namespace");
    sys::write_file("/proc/self/setgroups", "deny");
    sys::write_file("/proc/self/uid_map", map);
    sys::write_file("/proc/self/gid_map", map);
    sys::write_file(sys::format("/proc/sys/user/max_{}_namespaces", kind), "0");
  };
}

struct Patient : Scene {
  Result under(const Setting& setting, const Strings& arguments) const {
    Command command = jailed(arguments);
    command.before = setting;
    return run(command);
  }

  /// The causes that doctor names, each once.
  Strings causes(const Setting& setting) const {
    Strings found;
    const auto report = nlohmann::json::parse(under(setting, {"doctor", "--json"}).out);
    for (const auto& check : report["checks"]) {
      const std::string cause = check["cause"];
      if (!cause.empty() && !sys::contains(found, cause)) found.push_back(cause);
    }
    return found;
  }

  void expect(const Setting& setting, const std::string& cause, const std::string& fix) const {
    CAPTURE(cause, fix);
    const Result launch = under(setting, {"touch", "ran"});
    CHECK(launch.code == 125);
    CHECK_THAT(launch.err, has(fix));
    CHECK_FALSE(exists("ran"));
    const Result doctor = under(setting, {"doctor"});
    CHECK(doctor.code == 1);
    CHECK_THAT(doctor.out, has(fix));
    CHECK(causes(setting) == Strings{cause});
  }
};

TEST_CASE_METHOD(Patient, "a failed launch and doctor name the cause and its fix") {
  expect(refusing({SYS_clone, SYS_unshare, SYS_setns, SYS_mount, SYS_pivot_root}, EPERM), "seccomp",
         "--security-opt seccomp=unconfined");
  expect(refusing({SYS_pivot_root}, EPERM), "seccomp", "--security-opt seccomp=unconfined");
  expect(with_no_namespaces("user"), "sysctl", "user.max_user_namespaces=16384");
  expect(with_no_namespaces("net"), "sysctl", "user.max_net_namespaces=16384");
  expect(with_mounts("mount --bind /dev/null /proc/uptime"), "proc",
         "--security-opt systempaths=unconfined");
  expect(refusing({SYS_landlock_create_ruleset}, ENOSYS), "landlock", "CONFIG_SECURITY_LANDLOCK");
  expect(refusing({SYS_landlock_create_ruleset}, EOPNOTSUPP), "landlock", "lsm=landlock,");

  CHECK(causes([] {}).empty());
  CHECK(jail({"touch", "ran"}));
  CHECK(exists("ran"));
}

TEST_CASE_METHOD(Patient,
                 "a kernel without the features of Linux 5.19 is refused at either level") {
  constexpr uint64_t kWaitKillableRecv = 1U << 5;
  const bool old_landlock = GENERATE(true, false);
  cap_landlock_abi(*this, old_landlock ? 1 : 2);
  const Setting setting = old_landlock
                              ? Setting([] {})
                              : not_knowing(SYS_seccomp, kWaitKillableRecv, kWaitKillableRecv);
  expect(setting, "kernel", "Linux 5.19");
  write("~/.config/jail/config.toml", "audit.enabled = false");  // Then no listener is needed.
  for (const char* level : {"full", "landlock"}) {
    const Strings move = {"--isolation", level, "git", "mv", "a", "d/a"};
    prepare("rm -rf .git d; git init -q; mkdir d; touch a; git add a");
    cap_landlock_abi(*this, old_landlock ? 1 : 2);
    const Result refused = under(setting, move);
    CHECK(refused.code == 125);
    CHECK_THAT(refused.err, has(old_landlock ? "ABI 1" : "WAIT_KILLABLE_RECV") && has("5.19"));
    cap_landlock_abi(*this, 2);
    CHECK(jail(move));
  }
}

TEST_CASE_METHOD(Patient, "a launch and doctor name a kernel without dnotify") {
  prepare("git init -q");
  expect(not_knowing(SYS_fcntl, ~0U, F_NOTIFY), "dnotify", "fs.dir-notify-enable=1");
}

TEST_CASE_METHOD(Patient, "a launch and doctor name a state folder that is read-only") {
  prepare("git init -q; mkdir -p ~/.local/state/jail");
  if (GENERATE(true, false)) REQUIRE(jail({"true"}));
  const Setting read_only =
      with_mounts(sys::format("mount --bind -o ro {0} {0}", path("~/.local/state/jail")));
  expect(read_only, "state", "cannot keep state in ~/.local/state/jail");
  CHECK_THAT(under(read_only, {"true"}).err, has("Read-only") && has("XDG_STATE_HOME"));
}

TEST_CASE_METHOD(Patient, "a jail inside a jail says that it is one") {
  cap_landlock_abi(*this, GENERATE(2, 99));  // With ABI 2, as on Linux 6.1, a jail has no openat2.
  const Result nested = jail({"--", kJail, "true"});
  CHECK(nested.code == 125);
  CHECK_THAT(nested.err, has("already inside a jail"));
}

TEST_CASE_METHOD(Patient, "beneath another seccomp listener a jail starts, and doctor warns") {
  CHECK(under(hold_the_listener, {"echo", "ran"}).out == "ran\n");
  const Result doctor = under(hold_the_listener, {"doctor"});
  CHECK(doctor);
  CHECK_THAT(doctor.out, has("warn  seccomp listener"));
  CHECK(causes(hold_the_listener) == Strings{"listener"});
}

TEST_CASE_METHOD(Patient, "the AppArmor profile is for this binary, and otherwise the package's") {
  const std::string profile = host({link("~/bin/jail", kJail), "doctor", "--apparmor-profile"}).out;
  CHECK_THAT(profile, has(sys::format("\"{}\" flags=(unconfined)", kJail)) && has("userns,"));
  CHECK(profile ==
        prepare(sys::format("sed 's,usr\\(.\\)bin,srv\\1build,g' {}/packaging/usr.bin.jail",
                            kSourceDir)));
}

}  // namespace
}  // namespace jail::test::THIS_FILE
