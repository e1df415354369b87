#include "support/catch.h"
#include "support/scene.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {

TEST_CASE("set-up: the pipes of a process substitution arrive, and no other descriptor") {
  const Scene s;
  s.write("~/private", "outside\n");
  const auto bash = [&](const std::string& script, const char* level = "full") {
    return s.host({"bash", "-c",
                   sys::format("j() {{ {} --isolation {} \"$@\"; }}; {}", kJail, level, script)});
  };
  for (const char* level : {"full", "landlock"}) {
    CHECK(bash("j cat <(echo a) <(echo b)", level).out == "a\nb\n");
    CHECK(bash("j dd if=<(echo a) of=>(tr a b); wait $!", level).out == "b\n");
  }
  // Numbers that jail's own descriptors have inside.
  CHECK(bash("j cat /dev/fd/{3,4,5,6,7} 3< <(echo 3) 4< <(echo 4) 5< <(echo 5) 6< <(echo 6) "
             "7< <(echo 7)")
            .out == "3\n4\n5\n6\n7\n");
  CHECK_THAT(bash("j ./missing /dev/fd/{3,4,5,6,7,8} 3< <(:) 4< <(:) 5< <(:) 6< <(:) 7< <(:)").err,
             has("command not found"));
  const std::string others =
      "sh -c 'cat $0/private /dev/fd/8 $1' /dev/fd/7 /dev/fd/9 7< ~ 8< <(echo unnamed) 9< "
      "~/private";
  CHECK(bash("j " + others).out.empty());
  CHECK(bash(others).out == "outside\nunnamed\noutside\n");
}

TEST_CASE("set-up: the caller's cgroup is at /sys/fs/cgroup, read-only") {
  const Scene s;
  const std::string mounts = GENERATE("true", "mount -t cgroup2 none /sys/fs/cgroup");
  // The inode tells which cgroup it is, with version 2 and with version 1.
  const std::string script = R"(cd /sys/fs/cgroup
    if [ -e cgroup.procs ]; then line=^0::; else line=:memory:; cd memory; fi
    own=.$(grep $line /proc/self/cgroup | cut -d: -f3-)
    [ ! -d "$own" ] || cd "$own"
    stat -c %i cgroup.procs && cat cgroup.procs > /dev/null)";
  Command outside = s.command({"sh", "-ec", script});
  Command inside = s.jailed({"sh", "-ec", script + " && mkdir new"});
  outside.before = inside.before = with_mounts(mounts);
  const Result expected = run(outside);
  REQUIRE(expected);
  const Result result = run(inside);
  CHECK(result.out == expected.out);
  CHECK_THAT(result.err, has("mkdir"));
}

TEST_CASE("set-up: with a file of root's in ssh_config.d, ssh gets as far as jail's refusal") {
  const Scene s;
  Command ssh = s.jailed({"ssh", "-v", "git.test", "true"});
  ssh.before = with_mounts(
      "mount -t tmpfs -o mode=755 none /etc/ssh/ssh_config.d && cd /etc/ssh/ssh_config.d && "
      "echo 'Host *' > linked && ln -s linked 20-a.conf && echo 'Host *' > 30-b.conf");
  const Result result = run(ssh);
  CHECK(result.code == 255);
  CHECK_THAT(result.err, has("30-b.conf") && !has("Bad owner") && has("blocked git.test") &&
                             has("--allow git.test:22"));
}

}  // namespace jail::test::THIS_FILE
