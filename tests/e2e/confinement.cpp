#include <fcntl.h>
#include <sys/syscall.h>

#include "sandbox/landlock.h"
#include "support/catch.h"
#include "support/container.h"
#include "support/gvisor.h"
#include "support/scene.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {

TEST_CASE("the binary is not setuid and needs only libc") {
  const Scene s;
  CHECK((sys::stat_at(AT_FDCWD, kJail)->st_mode & (S_ISUID | S_ISGID)) == 0);
  const std::string needed = s.prepare(sys::format("readelf -d {} | grep NEEDED", kJail));
  CHECK_THAT(needed, has("libc.so"));
  for (const auto& line : sys::split(needed, '\n'))
    CHECK_THAT(line, has("[libc.so") || has("[libm.so") || has("[ld-linux"));
}

TEST_CASE("the command has seven namespaces of its own") {
  const Scene s;
  for (const char* kind : {"user", "mnt", "net", "pid", "ipc", "uts", "cgroup"}) {
    const Strings show = {"readlink", sys::format("/proc/self/ns/{}", kind)};
    const Result inside = s.jail(show);
    CHECK_THAT(inside.out, has(kind));
    CHECK(inside.out != s.host(show).out);
  }
}

TEST_CASE("the command keeps the user's ids and has no privileges") {
  const Scene s;
  const std::string who = "id -u; id -g; id -un";
  CHECK(s.jail_sh(who).out == s.host_sh(who).out);
  const std::string status = s.jail({"cat", "/proc/self/status"}).out;
  for (const char* set : {"CapInh", "CapPrm", "CapEff", "CapBnd"}) {
    CHECK_THAT(status, has(sys::format("{}:\t0000000000000000", set)));
  }
  CHECK_THAT(status, has("Seccomp:\t2"));
  if (at_gvisor()) {  // Its status has neither line.
    CHECK_THAT(s.jail({"setpriv", "--dump"}).out, has("no_new_privs: 1"));
  } else {
    CHECK_THAT(status, has("CapAmb:\t0000000000000000") && has("NoNewPrivs:\t1"));
  }
  CHECK_THAT(s.host({"cat", "/proc/self/status"}).out, !has("CapBnd:\t0000000000000000"));
}

TEST_CASE("a user without a passwd entry, as in a container, gets one") {
  const Scene s;
  Command command = s.jailed({"--ephemeral", "sh", "-c", "id -u; whoami"});
  command.before = [] {
    std::ignore = ::seteuid(0);
    std::ignore = ::setresuid(kOtherUser, kOtherUser, kOtherUser);
  };
  CHECK(run(command).out == sys::format("{}\nuser\n", kOtherUser));
}

TEST_CASE("host processes and their IPC objects are out of reach") {
  const Scene s;
  const Process bystander(s.command({"sleep", "600"}));
  const std::string pid = std::to_string(bystander.pid());
  REQUIRE(eventually([&] { return !processes_with("sleep").empty(); }));
  CHECK(s.host({kProbe, "signal", pid}).out == "ok\n");
  CHECK(s.jail({kProbe, "signal", pid}).out == "ESRCH\n");
  CHECK_THAT(s.host_sh("cat /proc/[0-9]*/comm").out, has("sleep"));
  CHECK_THAT(s.jail_sh("cat /proc/[0-9]*/comm").out, has("sh") && !has("sleep"));

  REQUIRE(s.host({kProbe, "shm-create", "4242"}));
  CHECK(s.host({kProbe, "shm-open", "4242"}).out == "ok\n");
  CHECK(s.jail({kProbe, "shm-open", "4242"}).out == "ENOENT\n");
}

TEST_CASE("init, which holds jail's memory, cannot be read or killed") {
  Scene s;
  s.env["HOST_ONLY"] = "marker";
  CHECK_THAT(s.host_sh("cat /proc/$$/environ").out, has("marker"));
  const auto debug = s.write("~/trace.toml", "syscalls.allow = ['ptrace', 'process_vm_readv']");
  const Result result = s.jail_sh(
      "for f in environ mem maps; do cat /proc/1/$f; done; readlink /proc/1/fd/* /proc/1/root;"
      "kill -KILL 1; kill -STOP 1; kill -TERM 1; kill -HUP 1; sleep 0.1; echo alive",
      {"-p", debug});
  CHECK(result.out == "alive\n");
}

TEST_CASE("the environment is an allowlist") {
  Scene s;
  s.env.insert({{"AWS_SECRET_ACCESS_KEY", "s3cret"},
                {"SSH_AUTH_SOCK", "/s3cret"},
                {"TMUX", "/s3cret"},
                {"LC_TIME", "C"},
                {"ACME_REGION", "north"},
                {"HTTPS_PROXY", "http://me:s3cret@localhost:1"}});
  CHECK_THAT(s.host({"env"}).out, has("s3cret"));
  CHECK_THAT(s.jail({"env"}).out, !has("s3cret") && !has("ACME") && has("LC_TIME=C\n") &&
                                      has("JAIL_SESSION=") && has("HOME=" + s.home + "\n"));
  CHECK_THAT(s.jail({"--env", "ACME_REGION", "--env", "A=b=c d", "--env", "UNSET", "env"}).out,
             has("ACME_REGION=north\n") && has("A=b=c d\n") && !has("UNSET"));
  CHECK_THAT(s.jail({"--env", "*_PROXY", "env"}).out,
             has("HTTPS_PROXY=http://127.0.0.1") && !has("s3cret"));
}

TEST_CASE("the host's Unix sockets are unreachable, also in a grant and in the project") {
  Scene s;
  cap_landlock_abi(s, GENERATE(2, 6, 99));
  const std::string name =
      GENERATE("/tmp/tmux.sock", "@session-bus", "~/shown/daemon.sock", "watch.sock");
  const std::string address = name.starts_with('@') ? name : s.path(name);
  const Strings options = {"--read", s.mkdir("~/shown")};
  ::unlink(address.c_str());
  Process daemon(s.command({kProbe, "listen", address}));
  REQUIRE(daemon.read_line() == "listening");
  CAPTURE(address);
  CHECK(s.host({kProbe, "connect", address}).out == "ok\n");
  CHECK_THAT(s.jail(options + Strings{kProbe, "connect", address}).out,
             has("ENOENT") || has("EACCES") || has("ECONNREFUSED") || has("EROFS"));
}

TEST_CASE("the command's own Unix sockets and the proxy's work") {
  const Scene s;
  const auto script = sys::format(
      "for p in /tmp/own ./own $XDG_RUNTIME_DIR/own; do sleep 60 | {0} listen $p >/dev/null & "
      "until [ -S $p ] && {0} connect $p >/dev/null; do sleep 0.02; done; done; {0} connect "
      "/run/jail/proxy.sock",
      kProbe);
  CHECK(s.jail_sh(script, {"--read", kProbe}).out == "ok\n");
}

TEST_CASE("Landlock is a second wall, for a file that no mount shows") {
  const Scene s;
  // /proc/self/fd leads to the host's own mount, so only Landlock stands in the way.
  const std::string file = s.write("~/notes", "mine\n");
  const std::string reopen = "sh -c 'cat /dev/stdin; echo theirs > /proc/self/fd/0' < " + file;
  CHECK(s.host_sh(sys::format("{} {}", kJail, reopen)).out == "mine\n");
  CHECK(s.read(file) == "mine\n");
  CHECK(s.host_sh(reopen));
  CHECK(s.read(file) == "theirs\n");
}

TEST_CASE("the kernel's settings and the host's devices cannot be changed") {
  const Scene s;
  // `test -w` and a chmod to the same mode show the permission without changing anything.
  const std::string script =
      "for f in /proc/sys/kernel/core_pattern /proc/sys/kernel/modprobe /proc/sysrq-trigger; do "
      "test -w $f && echo $f; done;"
      "chmod 666 /dev/null && echo null; chmod 444 /proc/cpuinfo && echo cpuinfo";
  if (running_as_root())
    CHECK_THAT(s.host_sh(script).out, has("core_pattern") && has("null") && has("cpuinfo"));
  CHECK(s.jail_sh(script).out.empty());
  CHECK(
      s.jail_sh("echo 500 > /proc/self/oom_score_adj && grep -q processor /proc/cpuinfo && echo x "
                "> /dev/null"));
  CHECK(s.jail_sh("find /dev -type b").out.empty());
}

TEST_CASE("if a layer cannot be set up, nothing runs") {
  Scene s;
  s.env["LD_PRELOAD"] = kShim;
  REQUIRE(s.jail({"touch", "ran"}));
  s.prepare("rm ran");
  const int call =
      GENERATE(SYS_clone, SYS_close_range, SYS_fsopen, SYS_open_tree, SYS_mount_setattr,
               SYS_move_mount, SYS_pivot_root, SYS_landlock_create_ruleset, SYS_landlock_add_rule,
               SYS_landlock_restrict_self, SYS_seccomp);
  CAPTURE(call);
  s.env["SHIM_FAIL"] = std::to_string(call);
  const Result result = s.jail({"touch", "ran"});
  CHECK(result.code == 125);
  CHECK_THAT(result.err, has("jail: "));
  CHECK_FALSE(s.exists("ran"));
}

TEST_CASE("a jail starts and confines at each Landlock ABI") {
  Scene s;
  const int abi = std::min(GENERATE(2, 3, 4, 5, 6, 9), sandbox::landlock_abi());
  cap_landlock_abi(s, abi);
  s.write("~/secret", "marker");
  const Result result = s.jail_sh("echo made > file; cat file ~/secret", {"-v"});
  CHECK(result.out == "made\n");
  CHECK_THAT(result.err, has(sys::format("Landlock ABI: {}\n", abi)));
}

TEST_CASE("a jail starts with IPv6 off") {
  const Scene s;
  Command command = s.jailed({"--allow", "example.test", "getent", "ahostsv4", "example.test"});
  const auto disable = [](const char* value) {
    const AsRoot root;
    sys::write_file("/proc/sys/net/ipv6/conf/all/disable_ipv6", value);
  };
  disable("1");
  const Result result = run(command);
  disable("0");
  CHECK_THAT(result.out, has("198.18."));
}

}  // namespace jail::test::THIS_FILE
