#include "sandbox/diagnosis.h"

#include <cerrno>

#include "support/catch.h"

// The hosts that a test cannot set up. e2e/doctor.cpp has those that it can.
namespace jail::sandbox::THIS_FILE {
namespace {

using Container = Machine::Container;
using test::has;

TEST_CASE("Ubuntu's restriction gets a profile for the binary, at whichever step it shows") {
  Machine ubuntu{.binary = "/opt/my tools/jail", .apparmor_restricts = true, .label = "unconfined"};
  const Feature feature = GENERATE(Feature::user_namespace, Feature::mounts, Feature::network);
  const Diagnosis found = diagnose(feature, GENERATE(EPERM, EACCES), ubuntu);
  CHECK(found.cause == "apparmor");
  CHECK_THAT(found.fix, has("'/opt/my tools/jail' doctor --apparmor-profile | sudo tee "
                            "/etc/apparmor.d/opt.my-tools.jail &&"));

  ubuntu.container = Container::docker;
  CHECK_THAT(diagnose(feature, EPERM, ubuntu).fix,
             has("container's host") && !has("--apparmor-profile"));
  ubuntu.label = "opt.my-tools.jail (unconfined)";
  CHECK(diagnose(feature, EPERM, ubuntu).cause == "unknown");
}

TEST_CASE("a path is written literally in an AppArmor profile") {
  CHECK_THAT(apparmor_profile("/a b/*\"{x}\n/jail"),
             has(R"(profile a-b.---x--.jail "/a b/\*\"\{x\}\012/jail" flags=(unconfined))"));
}

TEST_CASE("a container is told all that it lacks, in its engine's words") {
  Machine box{.container = Container::docker,
              .apparmor_restricts = true,
              .label = "docker-default (enforce)",
              .has_filter = true,
              .filter_refuses_namespaces = true,
              .proc_is_masked = true};
  CHECK(diagnose(Feature::user_namespace, EPERM, box).cause == "seccomp");
  CHECK_THAT(diagnose(Feature::user_namespace, EPERM, box).fix,
             has("--security-opt seccomp=unconfined --security-opt apparmor=unconfined "
                 "--security-opt systempaths=unconfined"));

  box.filter_refuses_namespaces = false;
  CHECK(diagnose(Feature::mounts, EACCES, box).cause == "label");
  CHECK_THAT(diagnose(Feature::mounts, EACCES, box).fix,
             has("docker-default") && has("apparmor=") && !has("seccomp="));

  box.container = Container::podman;
  box.label = "system_u:system_r:container_t:s0:c1,c2";
  CHECK_THAT(diagnose(Feature::mounts, EACCES, box).fix, has("label=disable") && has("unmask=ALL"));

  box.container = Container::kubernetes;
  box.label = "";
  CHECK_THAT(diagnose(Feature::proc, EPERM, box).fix,
             has("hostUsers: false") && has("securityContext: {procMount: Unmasked}"));
}

TEST_CASE("Debian's switch is blamed only for an ordinary user") {
  Machine debian{.unprivileged_clone_off = true};
  CHECK_THAT(diagnose(Feature::user_namespace, EPERM, debian).fix,
             has("kernel.unprivileged_userns_clone=1"));
  debian.is_root = true;
  CHECK(diagnose(Feature::user_namespace, EPERM, debian).cause == "unknown");
}

TEST_CASE("a kernel without Landlock is told from one that has it turned off") {
  const Machine machine{.modules = "capability,yama"};
  CHECK_THAT(diagnose(Feature::landlock, ENOSYS, machine).fix, has("CONFIG_SECURITY_LANDLOCK"));
  CHECK_THAT(diagnose(Feature::landlock, EOPNOTSUPP, machine).fix,
             has("lsm=landlock,capability,yama"));
}

TEST_CASE("a listener that is taken is put down to WSL only there") {
  CHECK_THAT(diagnose(Feature::listener, EBUSY, {.is_wsl = true}).fix, has("networkingMode=nat"));
  CHECK_THAT(diagnose(Feature::listener, EBUSY, {}).fix, !has("WSL"));
}

}  // namespace
}  // namespace jail::sandbox::THIS_FILE
