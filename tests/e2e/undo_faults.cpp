#include <csignal>

#include "support/catch.h"
#include "support/scene.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

constexpr const char* kFirstTree = "mkdir d; echo 1 > d/a; echo 2 > b; echo 3 > c; ln -s b l";
constexpr const char* kEdits =
    "rm -r d c; echo 4 > d; mkdir c; echo 5 > c/a; echo 6 > b; ln -sfn d l";
constexpr const char* kTree =
    "find . -printf '%p %y %m %l\\n' | sort; find . -type f | sort | xargs cat";

}  // namespace

TEST_CASE("killed at any step, undo and apply are finished or not begun, and lose nothing") {
  const std::string verb = GENERATE("undo", "apply");
  const std::string call =
      GENERATE("?renameat,?renameat2", "unlinkat", "fchmod", "?chmod,?fchmodat", "symlinkat");
  const Scene s;
  s.prepare(kFirstTree);
  const std::string first = s.prepare(kTree);
  s.prepare(kEdits);
  const std::string second = s.prepare(kTree);
  const auto& [from, to] = verb == "undo" ? std::tie(second, first) : std::tie(first, second);

  int step = 1;
  for (bool killed = true; killed; ++step) {
    CAPTURE(verb, call, step);
    REQUIRE(step < 100);
    s.prepare(std::string("rm -rf * ~/.local/state/jail; ") + kFirstTree);
    REQUIRE(s.jail_sh(kEdits, {verb == "undo" ? "--snapshot" : "--draft"}));
    killed =
        s.host({"strace", "-o", "/dev/null", "-e",
                sys::format("inject={}:signal=KILL:when={}", call, step), kJail, verb, "--yes"})
            .signal == SIGKILL;
    CHECK(s.jail({"changes"}));
    if (s.prepare(kTree) == from) CHECK(s.jail({verb, "--yes"}));
    CHECK(s.prepare(kTree) == to);
    CHECK(s.jail({"undo", "--yes"}));
    CHECK(s.prepare(kTree) == from);
  }
  CHECK(step > 2);
}

TEST_CASE("on a full disk, undo and apply change nothing, and work once there is room") {
  const Scene s;
  const std::string verb = GENERATE("undo", "apply");
  const std::string full = GENERATE("project", "state");
  CAPTURE(verb, full);
  const std::string small = full == "project" ? s.project : s.mkdir("~/.local/state");
  const std::string grow = "echo new | tee a z > /dev/null; head -c 300K /dev/zero > m";
  const std::string shrink = "echo old | tee a z > /dev/null; rm -f m";
  const std::string prepare = verb == "undo"
                                  ? sys::format("{}; $0 --snapshot sh -c '{}'", grow, shrink)
                                  : sys::format("{}; $0 --draft sh -c '{}'", shrink, grow);
  Command command = s.command({"sh", "-c",
                               sys::format(R"({0}
      cat /dev/zero > {1}/filler; truncate -s -{3} {1}/filler
      $0 {2} --yes > /dev/null; echo $?; cat a z; ls -A | grep -v filler
      rm {1}/filler; $0 {2} --yes > /dev/null; echo $?; cat a z; wc -c < m)",
                                           prepare, small, verb, full == "project" ? "40K" : "0"),
                               kJail});
  command.before = with_mounts(sys::format(
      "mount -t tmpfs -o size=4m,mode=755,uid={},gid={} none {}", ::geteuid(), ::getegid(), small));
  const Result result = run(command);
  CAPTURE(result);
  CHECK(result.out == "125\nold\nold\na\nz\n0\nnew\nnew\n307200\n");
  CHECK_THAT(result.err, has("No space left"));
}

}  // namespace jail::test::THIS_FILE
