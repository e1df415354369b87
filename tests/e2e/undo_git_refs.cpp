// Undo of a run's refs, where the user has made or used refs too.
#include "support/catch.h"
#include "support/git_scene.h"

namespace jail::test::THIS_FILE {
namespace {

const Strings kRecorded = {"--snapshot"};

}  // namespace

TEST_CASE("undo leaves the commits, tags and stashes that the user made, during the run or since") {
  const std::string format = GENERATE(kFiles, kReftables);
  CAPTURE(format);
  const GitScene s(format);
  const bool during = GENERATE(true, false);
  const std::string collect = GENERATE("true", "git gc -q --prune=now");
  CAPTURE(during, collect);
  s.prepare("git worktree add -q ../side");
  PausedJail run(s,
                 "echo two > file; git commit -qam theirs; git tag theirs; echo x > file; "
                 "git stash -qm theirs",
                 "git branch late; echo y > file; git stash -qm late", kRecorded);
  if (!during) REQUIRE(run.go_on());
  const Strings before = s.reflog_entries();
  s.prepare(
      "git tag mine main~; cd ../side; git commit -q --allow-empty -m mine; git tag -am note v1; "
      "echo mine > file; git stash -qm mine; echo staged > staged; git add staged; " +
      collect);
  Strings mine = s.reflog_entries();
  std::erase_if(mine, [&](const std::string& entry) { return sys::contains(before, entry); });
  REQUIRE(mine.size() >= 2);
  if (during) REQUIRE(run.go_on());
  CHECK(s.undo());
  CHECK(s.log() + s.status() == "first\n");
  CHECK(s.log("side") == "mine\nfirst\n");
  CHECK(s.prepare("git tag; git branch --format='%(refname:short)'") == "mine\nv1\nmain\nside\n");
  CHECK(s.stashes() == "On side: mine\n");
  CHECK(s.prepare("cd ../side; git status -s; git show stash:file") == "A  staged\nmine\n");
  s.check_that_it_has(mine);
}

TEST_CASE("a branch that the user has built on stays, and undo offers a revert") {
  const std::string format = GENERATE(kFiles, kReftables);
  CAPTURE(format);
  const GitScene s(format);
  const std::string start = GENERATE("true", "git switch -qc work");
  CAPTURE(start);
  s.run(start +
        "; echo two > file; mkdir d; echo new > d/new; git add .; git commit -qm theirs; "
        "echo loose > loose");
  s.prepare("echo mine > mine; git add mine; git commit -qm mine; git gc -q");
  const Result refused = s.undo();
  CHECK(refused.code == 1);
  CHECK_THAT(refused.err, has("you have built on") && has(" --revert") && has("d/new, file"));
  CHECK(s.log() + s.status() == "mine\ntheirs\nfirst\n");
  SECTION("jail makes the commit, and can take it back") {
    CHECK(s.undo({"--revert"}));
    CHECK_THAT(s.log(), has("Revert ") && has("\nmine\ntheirs\nfirst\n"));
    CHECK(s.prepare("git status -s; ls; cat file; git log -1 --format=%an") ==
          "file\nmine\none\nTester\n");
    CHECK(s.undo());
    CHECK(s.log() + s.status() + s.read("file") == "mine\ntheirs\nfirst\ntwo\n");
  }
  SECTION("the command that it names works") {
    const size_t at = refused.err.find("git revert");
    s.prepare("export GIT_EDITOR=true; " + refused.err.substr(at, refused.err.find('\n', at) - at));
    CHECK(s.prepare("git status -s; ls; cat file") == "file\nmine\none\n");
  }
  SECTION("--force reverts the files, and still drops no commit") {
    CHECK(s.undo({"--force"}).code == 1);
    CHECK(s.log() + s.read("file") == "mine\ntheirs\nfirst\none\n");
  }
  CHECK(s.host_sh("git fsck --strict"));
}

TEST_CASE("a revert takes back only the run's commits") {
  const GitScene s(kFiles);
  s.prepare("seq 20 > file; git commit -qam lines");
  SECTION("the user's commit lies between them") {
    PausedJail run(s, "sed -i 1s/.*/a/ file; git commit -qam a",
                   "echo b > b; git add b; git commit -qm b", kRecorded);
    s.prepare("sed -i 20s/.*/mine/ file; git commit -qam mine");
    REQUIRE(run.go_on());
    CHECK(s.undo().code == 1);
    CHECK(s.log() + s.status() == "b\nmine\na\nlines\nfirst\n");
    CHECK(s.undo({"--revert"}));
    CHECK(s.prepare("git status -s; ls; sed -n '1p;$p' file") == "file\n1\nmine\n");
  }
  SECTION("the user has gone on from them on another branch") {
    s.run("sed -i 1s/.*/a/ file; git commit -qam a");
    s.prepare("git switch -qc topic; git commit -q --allow-empty -m mine");
    CHECK_THAT(s.undo().err, has("topic is left alone, as you have built on"));
    CHECK(s.log("main") + s.status() == "lines\nfirst\n");
    CHECK(s.undo({"--revert"}));
    CHECK(s.prepare("git status -s; head -1 file; git rev-list --count topic") == "1\n5\n");
  }
  SECTION("it conflicts with the user's commit, and so changes nothing") {
    s.run("sed -i 1s/.*/a/ file; git commit -qam a");
    s.prepare("sed -i 1s/.*/mine/ file; git commit -qam mine");
    const std::string before = s.state();
    const Result undone = s.undo({"--revert"});
    CHECK(undone.code == 1);
    CHECK_THAT(undone.err, has("cannot make the revert commit") && has("git revert"));
    CHECK(s.state() == before);
  }
}

TEST_CASE("undo does not switch away from a branch on which the user has committed since") {
  const GitScene s(kFiles);
  s.prepare("git switch -qc dev; echo dev > file; git commit -qam dev; git switch -q main");
  s.run("git switch -q dev");
  s.prepare("echo mine > mine; git add mine; git commit -qm mine");
  const std::string before = s.state();
  const Result undone = s.undo();
  CHECK(undone.code == 1);
  CHECK_THAT(undone.err, has("HEAD is left alone"));
  CHECK(s.state() == before);
}

TEST_CASE("undo leaves a branch that the user has used") {
  const std::string format = GENERATE(kFiles, kReftables);
  CAPTURE(format);
  const GitScene s(format);
  s.run(
      "git branch new; git switch -qc work; echo two > file; git commit -qam theirs; "
      "git switch -q main");
  SECTION("it is checked out in another work tree") {
    s.prepare("git worktree add -q ../side work");
    const Result undone = s.undo();
    CHECK(undone.code == 1);
    CHECK_THAT(undone.err, has("work is left alone"));
    CHECK(s.prepare("cd ../side; git status -s; git log --format=%s") == "theirs\nfirst\n");
  }
  SECTION("its reflog has a commit of the user's") {
    s.prepare(
        "git switch -q work; git commit -q --allow-empty -m mine; git reset -q --hard HEAD~; "
        "git switch -q main");
    CHECK_THAT(s.undo({"--force"}).err, has("its reflog has entries"));
    CHECK(s.log("'work@{1}'") == "mine\ntheirs\nfirst\n");
  }
  SECTION("the user has only tagged its commit") {
    s.prepare("git tag keep work");
    const Result undone = s.undo();
    CHECK(undone);
    CHECK_THAT(undone.err, has("commits stay on: tag keep"));
    CHECK(s.log("keep") == "theirs\nfirst\n");
  }
  CHECK_FALSE(s.host_sh("git rev-parse -q --verify new"));
}

TEST_CASE("the user's commits that only the run's merge leads to get a branch") {
  const std::string format = GENERATE(kFiles, kReftables);
  CAPTURE(format);
  const GitScene s(format);
  const std::string merge = GENERATE("--ff-only", "--no-ff");
  s.prepare(
      "git switch -qc feature; for i in 1 2; do echo $i > f; git add f; git commit -qm mine$i; "
      "done; git switch -q main");
  s.run("git merge -q --no-edit " + merge + " feature; git commit -q --allow-empty -m theirs");
  s.prepare("git branch -qd feature");
  const Result undone = s.undo();
  CHECK(undone);
  CHECK_THAT(undone.out, has("the new branch jail-kept-"));
  CHECK(s.log() + s.status() == "first\n");
  CHECK(s.log("--topo-order --branches") == "mine2\nmine1\nfirst\n");
}

TEST_CASE("commits that a run has fetched, or made without a reflog, need no branch") {
  const GitScene s(kFiles);
  s.prepare(
      "git clone -q . ../upstream; git remote add origin ../upstream; git config fetch.unpackLimit "
      "1; git -C ../upstream commit -q --allow-empty -m upstream");
  const std::string first = s.state();
  REQUIRE(s.jail_sh(
      "git pull -q origin main && git tag made $(git commit-tree -p HEAD -m made HEAD^{tree})",
      kRecorded + Strings{"--read", s.path("~/src/upstream")}));
  CHECK(s.undo());
  CHECK(s.state() == first);
  CHECK(s.prepare("git log -1 --format=%s 'main@{1}'") == "upstream\n");
}

TEST_CASE("many deleted branches come back with their reflogs") {
  const std::string format = GENERATE(kFiles, kReftables);
  CAPTURE(format);
  const GitScene s(format);
  s.prepare("seq -f 'create refs/heads/b/%g HEAD' 1100 | git update-ref -m made --stdin");
  const std::string list = "git log -g --branches --format='%gD %H %gs' | grep -c made$";
  REQUIRE(s.prepare(list) == "1100\n");
  s.run("seq -f 'delete refs/heads/b/%g' 1100 | git update-ref --stdin");
  CHECK(s.undo());
  CHECK(s.prepare(list) == "1100\n");
}

}  // namespace jail::test::THIS_FILE
