#include <sched.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "support/catch.h"
#include "support/gvisor.h"
#include "support/scene.h"

namespace jail::test::THIS_FILE {
namespace {

void check_refused(const Strings& action, const std::string& error) {
  const Scene s;
  CAPTURE(action);
  CHECK(s.host(Strings{kProbe} + action).out == "ok\n");
  CHECK(s.jail(Strings{kProbe} + action).out == error + "\n");
}

}  // namespace

TEST_CASE("no new namespace can be made") {
  for (const int flag :
       {0, CLONE_NEWNS, CLONE_NEWNET, CLONE_NEWPID, CLONE_NEWIPC, CLONE_NEWUTS, CLONE_NEWCGROUP}) {
    const std::string flags = std::to_string(CLONE_NEWUSER | flag);
    check_refused({"unshare", flags}, "EPERM");
    check_refused({"clone", flags}, "EPERM");
    check_refused({"clone3", flags}, "ENOSYS");
  }
  CHECK(Scene().jail({kProbe, "clone", "0"}).out == "ok\n");
  CHECK(Scene().jail({kProbe, "unshare", std::to_string(CLONE_FS)}).out == "ok\n");
}

TEST_CASE("mounts, io_uring, keyrings and ptrace are refused") {
  check_refused({"mount", "/tmp"}, "EPERM");
  check_refused({"io_uring"}, "EPERM");
  check_refused({"keyring"}, "EPERM");
  check_refused({"ptrace"}, "EPERM");
}

TEST_CASE("bpf is refused") {
  const Scene s;
  Command outside = s.command({kProbe, "bpf"});
  outside.before = [] { std::ignore = ::setresuid(0, 0, 0); };  // Most kernels keep bpf for root.
  CHECK(run(outside).out == "ok\n");
  CHECK(s.jail({kProbe, "bpf"}).out == "EPERM\n");
  // Only the filter gives EPERM for a call whose arguments make no sense.
  CHECK(s.jail({kProbe, "syscall", std::to_string(SYS_bpf)}).out == "EPERM\n");
}

TEST_CASE("a call that the allowlist does not know gives ENOSYS") {
  const Scene s;
  const Strings call = {kProbe, "syscall", std::to_string(SYS_process_mrelease)};
  CHECK(s.host(call).out == "EBADF\n");
  CHECK(s.jail(call).out == "ENOSYS\n");
}

#if defined(__x86_64__)
TEST_CASE("the 32-bit calling convention is no way round") { check_refused({"foreign"}, "ENOSYS"); }
#endif

TEST_CASE("only Unix, IP and netlink sockets can be made") {
  // Made and closed, never connected.
  check_refused({"socket", std::to_string(AF_VSOCK)}, "EAFNOSUPPORT");
  for (const int family : {AF_UNIX, AF_INET, AF_INET6}) {
    CHECK(Scene().jail({kProbe, "socket", std::to_string(family)}).out == "ok\n");
  }
}

TEST_CASE("a profile adjusts the filter, and a deny wins") {
  const Scene s;
  const auto more = s.write("~/more.toml", "syscalls.allow = ['ptrace', 'clone', 'personality']");
  const auto less = s.write("~/less.toml", "syscalls.deny = ['personality']");
  CHECK(s.jail({kProbe, "personality"}).out == (at_gvisor() ? "EINVAL\n" : "ok\n"));
  CHECK(s.jail({"-p", more, kProbe, "ptrace"}).out == "ok\n");
  CHECK(s.jail({"-p", less, "-p", more, kProbe, "personality"}).out == "EPERM\n");
  CHECK(s.jail({"-p", more, kProbe, "io_uring"}).out == "EPERM\n");
  CHECK(s.jail({"-p", more, kProbe, "clone", std::to_string(CLONE_NEWUSER)}).out == "EPERM\n");
}

TEST_CASE("no profile can allow namespaces or mounts") {
  const Scene s;
  const std::string call = GENERATE("mount", "setns", "clone3", "move_mount");
  const Result result =
      s.jail({"-p", s.write("~/p.toml", "syscalls.allow = ['" + call + "']"), "true"});
  CHECK(result.code == 125);
  CHECK_THAT(result.err, has(call + " cannot be allowed"));
}

}  // namespace jail::test::THIS_FILE
