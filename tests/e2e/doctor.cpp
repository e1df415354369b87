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

TEST_CASE_METHOD(Patient, "a jail inside a jail says that it is one") {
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
