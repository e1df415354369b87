// Undo in work trees, submodules and deleted repositories, and after a kill.
#include <csignal>

#include "support/catch.h"
#include "support/git_scene.h"

namespace jail::test::THIS_FILE {
namespace {

const Strings kRecorded = {"--snapshot"};

}  // namespace

TEST_CASE("a run that commits and then deletes .git is undone") {
  const std::string format = GENERATE(kFiles, kReftables);
  CAPTURE(format);
  const GitScene s(format);
  s.prepare("echo mine > file; git stash -q; git gc -q");
  const std::string first = s.state();
  s.run("echo two > file; git commit -qam theirs; git stash drop -q; git tag v1; rm -rf .git");
  CHECK(s.undo());
  CHECK(s.state() == first);
  CHECK(s.host_sh("git fsck --strict"));
}

TEST_CASE("a repository or a work tree that a run has made stays if the user has worked in it") {
  const GitScene s(kFiles);
  const std::string make = GENERATE("git clone -q . made", "git worktree add -q made");
  const std::string work = GENERATE("git commit -q --allow-empty -m mine; git tag mine",
                                    "git tag mine $(git commit-tree -p HEAD -m mine HEAD^{tree})");
  const Strings options = GENERATE(Strings(), Strings{"--force"});
  CAPTURE(make, work, options);
  s.run(make);
  s.prepare("cd made; " + work);
  s.undo(options);
  // A tag lies in the main repository, so it does not need the work tree.
  const bool may_go = make.find("worktree") != std::string::npos && work.starts_with("git tag");
  CHECK(s.exists("made/.git") != may_go);
  CHECK(s.prepare(std::string(may_go ? "" : "cd made; ") +
                  "git fsck --strict >&2; git log --format=%s mine --") == "mine\nfirst\n");
}

TEST_CASE("a run in a linked work tree is undone, and the main one's work stays") {
  const std::string format = GENERATE(kFiles, kReftables, kSha256);
  CAPTURE(format);
  GitScene s(format);
  s.prepare("git worktree add -q ../side");
  s.project = s.path("~/src/side");
  PausedJail run(s,
                 "echo two > file; git commit -qam theirs; git tag theirs; git update-ref "
                 "refs/bisect/bad HEAD",
                 "true", kRecorded);
  s.prepare("cd ../app; git commit -q --allow-empty -m mine; echo x > file; git stash -qm mine");
  REQUIRE(run.go_on());
  CHECK(s.undo());
  CHECK(s.log() + s.status() + s.log("main") + s.stashes() +
            s.prepare("git tag; git for-each-ref refs/bisect") ==
        "first\nmine\nfirst\nOn main: mine\n");
  CHECK(s.host_sh("git fsck --strict"));
}

TEST_CASE("the commits of a run that was killed are undone") {
  const GitScene s(kFiles);
  const std::string first = s.state();
  PausedJail run(s, "git switch -qc work; echo two > file; git commit -qam theirs", "true",
                 kRecorded);
  run.signal(SIGKILL);
  run.finish();
  REQUIRE(s.log() == "theirs\nfirst\n");
  CHECK(s.undo());
  CHECK(s.state() == first);
}

TEST_CASE("an undo that is killed between two git commands is finished, and can be undone") {
  int step = 1;
  for (bool killed = true; killed; ++step) {
    CAPTURE(step);
    REQUIRE(step < 100);
    const GitScene s(kFiles);
    s.prepare("echo mine > file; git stash -q");
    const std::string first = s.state();
    s.run("git switch -qc work; echo two > file; git commit -qam two; echo x > file; git stash -q");
    const std::string second = s.state();
    // Each git gets a pair of sockets.
    const std::string fault = "inject=socketpair:signal=KILL:when=" + std::to_string(step);
    killed = s.host({"strace", "-o", "/dev/null", "-e", fault, kJail, "undo", "--yes"}).signal ==
             SIGKILL;
    CHECK(s.jail({"changes"}));
    if (s.state() == second) CHECK(s.undo());
    CHECK(s.state() == first);
    CHECK(s.undo());
    CHECK(s.state() == second);
  }
  CHECK(step > 4);
}

TEST_CASE("a commit in a submodule is undone") {
  const GitScene s(kFiles);
  s.prepare("git clone -q . ../lib; git submodule -q add ../lib lib; git commit -qm lib");
  const std::string first = s.state();
  s.run("cd lib; echo two > file; git commit -qam inner; cd ..; git commit -qam outer");
  CHECK_THAT(s.jail({"changes"}).out, has(" in lib\n"));
  CHECK(s.undo());
  CHECK(s.state() == first);
  CHECK(s.prepare("git -C lib log --format=%s") == "first\n");
}

}  // namespace jail::test::THIS_FILE
