#include <algorithm>
#include <csignal>
#include <nlohmann/json.hpp>

#include "support/catch.h"
#include "support/new_git.h"
#include "support/repo_scene.h"

namespace jail::test::THIS_FILE {
namespace {

const Strings kRecorded = {"--snapshot"};
const std::string kFiles;
const std::string kReftables = "--ref-format=reftable";
const std::string kSha256 = "--object-format=sha256";

/// A repository with one commit, whose refs are in files or in reftables.
class GitScene : public RepoScene {
 public:
  explicit GitScene(const std::string& format) { start_again_with(*this, format); }

  void run(const std::string& script) const {
    const Result result = jail_sh("set -e; " + script, kRecorded);
    REQUIRE(result);
  }
  Result undo(const Strings& words = {}) const { return jail(Strings{"undo", "--yes"} + words); }

  std::string log(const std::string& ref = "HEAD") const {
    return prepare("git log --format=%s " + ref + " --");
  }
  std::string stashes() const { return prepare("git stash list --format=%gs"); }
  /// All that undo answers for: refs, stashes, the index and the files.
  std::string state() const {
    return prepare(
        "git for-each-ref; git symbolic-ref -q HEAD || git rev-parse HEAD; git stash list "
        "--format='%H %gs'; git ls-files -sv; git status; git worktree list; "
        "find . -name .git -prune -o -type f -exec cksum {} + | sort");
  }
  Strings reflog_entries() const {
    return sys::split(prepare("git log -g --all --date=raw --format='%gD %H %gs'"), '\n');
  }
  void check_that_it_has(const Strings& entries) const {
    const Strings now = reflog_entries();
    for (const auto& entry : entries) {
      CAPTURE(entry);
      CHECK(sys::contains(now, entry));
    }
    CHECK(host_sh("git fsck --strict"));
  }
};

}  // namespace

TEST_CASE("what a run does in git is undone, and done again") {
  const std::string format = GENERATE(kFiles, kReftables);
  CAPTURE(format);
  const GitScene s(format);
  const std::string script = GENERATE(
      "echo two > file; mkdir d; echo new > d/new; git add .; git commit -qm second",
      "git switch -qc work; git mv file moved; git commit -qm move; git tag -am note v2",
      "git commit -q --amend -m amended; git tag -f v1 >/dev/null",
      "git branch -qD side; git tag -d v1; git stash drop -q 'stash@{1}'",
      "git branch -m side renamed; git stash clear",
      "git stash -qu; git rebase -q side; git stash pop -q 'stash@{1}'",
      "git reset -q --hard HEAD~; git switch -q --detach",
      "git add -N untracked; git rm -q --cached file; git update-index --skip-worktree other",
      "git stash -q; git switch -q side; echo x > other; git add other; git commit -qm x; "
      "! git merge -q main",
      "git commit -qm staged; git gc -q",
      "git worktree add -q -b inner inner; git -C inner commit -q --allow-empty -m inner");
  CAPTURE(script);
  s.prepare(R"(
    git switch -qc side; echo side > side; git add side; git commit -qm side; git switch -q main
    echo other > other; git add other; git commit -qm other; git tag v1
    for i in 1 2 3; do echo $i > file; git stash -qm "mine $i"; done
    git pack-refs --all; echo staged > staged; git add staged; echo mine > untracked)");
  const std::string first = s.state();
  const Strings entries = s.reflog_entries();
  s.run(script);
  const std::string second = s.state();
  REQUIRE(second != first);
  CHECK(s.undo());
  CHECK(s.state() == first);
  s.check_that_it_has(entries);
  CHECK(s.undo());
  CHECK(s.state() == second);
  CHECK(s.host_sh("git fsck --strict"));
}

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

TEST_CASE("undo reverts the run's index entries, and leaves the user's") {
  const GitScene s(kFiles);
  s.run("echo two > file; echo a > a; git add file a");
  SECTION("the user has staged another file") {
    s.prepare("echo mine > mine; git add mine");
    CHECK(s.undo());
    CHECK(s.status() == "A  mine\n");
  }
  SECTION("the user has staged the same file") {
    s.prepare("echo mine > file; git add file; echo two > file");
    const Result undone = s.undo();
    CHECK(undone.code == 1);
    CHECK_THAT(undone.err, has("left in the index: file"));
    CHECK(s.prepare("git ls-files; git show :file") == "file\nmine\n");
    CHECK(s.undo({"--force"}));
    CHECK(s.status().empty());
  }
  SECTION("the user has committed what the run staged") {
    s.prepare("git commit -qm mine");
    CHECK(s.undo());
    CHECK(s.log() + s.status() == "mine\nfirst\n D a\n M file\n");
  }
  SECTION("another git holds the index's lock") {
    s.write(".git/index.lock", "");
    const Result undone = s.undo();
    CHECK(undone.code == 1);
    CHECK_THAT(undone.err, has("index.lock"));
    s.prepare("rm .git/index.lock");
    CHECK(s.undo({undone.out.substr(undone.out.find("session ") + 8, 12)}));
    CHECK(s.status().empty());
  }
}

TEST_CASE("a stash of the user's edits stays while they cannot be put back") {
  const GitScene s(kFiles);
  s.write("file", "my edit\n");
  s.run("git stash -qm theirs");
  s.write("file", "my next edit\n");
  const Result undone = s.undo();
  CHECK(undone.code == 1);
  CHECK_THAT(undone.err, has("these stashes stay"));
  CHECK(s.prepare("git show stash:file; cat file") == "my edit\nmy next edit\n");
}

TEST_CASE("undo of a path takes its file and its index entry, and leaves the refs") {
  const GitScene s(kFiles);
  s.run("echo two > file; git commit -qam theirs; echo a > a; echo b > b; git add a b");
  CHECK(s.undo({"--", "a", "file"}));
  CHECK(s.log() + s.status() == "theirs\nfirst\nA  b\n M file\n");
  CHECK(s.undo());
  CHECK(s.log() + s.status() == "first\n");
}

TEST_CASE("undo of .git takes the commits and leaves their files") {
  const GitScene s(kFiles);
  s.run("echo two > file; git commit -qam theirs");
  CHECK(s.undo({"--", ".git"}));
  CHECK(s.log() + s.status() == "first\n M file\n");
}

TEST_CASE("jail changes and the preview list what the run did in git") {
  const std::string format = GENERATE(kFiles, kReftables);
  CAPTURE(format);
  const GitScene s(format);
  const std::string first = s.prepare("git rev-parse HEAD").substr(0, 40);
  PausedJail run(s, "echo two > file; git commit -qam theirs; echo x > file; git stash -qm theirs",
                 "git tag v1", kRecorded);
  s.prepare("git tag mine");
  const std::string second = s.prepare("git rev-parse HEAD").substr(0, 40);
  const std::string moved = "main " + first.substr(0, 7) + ".." + second.substr(0, 7);
  CHECK_THAT(s.jail({"changes"}).out, has(moved) && !has("v1"));
  REQUIRE(run.go_on());
  const Result unasked = s.jail({"undo"});
  CHECK_FALSE(unasked);
  for (const std::string& text : {s.jail({"changes"}).out, unasked.out}) {
    CHECK_THAT(text, has(moved) && has("tag v1 added") && has("1 stash added") &&
                         has("1 index entry changed") && !has("mine") && !has(".git"));
  }
  CHECK_THAT(s.jail({"changes", "--", "file"}).out, has("1 index entry") && !has("main"));
  CHECK(s.host({"git", "apply", "--reverse", "--check"}, s.jail({"changes", "--patch"}).out));
  Strings listed;
  const auto json = nlohmann::json::parse(s.jail({"changes", "--json"}).out);
  for (const auto& entry : json.at("git")) {
    listed.push_back(entry.value("kind", "") + " " + entry.value("name", "") + " " +
                     entry.value("change", ""));
    if (entry.at("name") == "refs/heads/main") CHECK(entry.at("before") == first);
  }
  std::ranges::sort(listed);
  CHECK(listed == Strings{"index file changed", "ref refs/heads/main changed",
                          "ref refs/tags/v1 added", "stash refs/stash added"});
}

TEST_CASE("undo leaves objects, and brings back those that the run has pruned") {
  const std::string format = GENERATE(kFiles, kReftables);
  CAPTURE(format);
  const GitScene s(format);
  s.prepare("git switch -qc old; git commit -q --allow-empty -m old; git switch -q main");
  const Strings entries = s.reflog_entries();
  s.run(
      "git branch -qD old; git reflog expire --expire=all --all; git gc -q --prune=now; "
      "git commit -q --allow-empty -m theirs");
  const std::string theirs = s.prepare("git rev-parse HEAD").substr(0, 40);
  CHECK(s.undo());
  CHECK(s.log("old") + s.log() + s.log(theirs) == "old\nfirst\nfirst\ntheirs\nfirst\n");
  s.check_that_it_has(entries);
  s.prepare("git branch mine old");
  CHECK(s.undo());
  CHECK(s.log("mine") == "old\nfirst\n");
  CHECK(s.host_sh("git fsck --strict"));
}

TEST_CASE("undo names a deleted branch whose commits the user has pruned") {
  const GitScene s(kFiles);
  s.prepare("git branch old $(git commit-tree -m old HEAD^{tree})");
  s.run("git branch -qD old; git tag theirs");
  s.prepare("git gc -q --prune=now");
  const Result undone = s.undo();
  CHECK(undone.code == 1);
  CHECK_THAT(undone.err, has("refs/heads/old: git has pruned"));
  CHECK(s.prepare("git fsck --strict >&2; git for-each-ref --format='%(refname)'") ==
        "refs/heads/main\n");
}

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

TEST_CASE("a split or sparse index is undone") {
  const GitScene s(kFiles);
  const std::string form =
      GENERATE("git update-index --split-index", "git sparse-checkout set --sparse-index a");
  CAPTURE(form);
  s.prepare(
      "mkdir a b; echo 1 | tee a/f b/f; git add .; git commit -qm folders; git switch -qc side; "
      "echo 2 | tee a/f b/f; git commit -qam side; git switch -q main; " +
      form);
  const std::string first = s.state();
  s.run("git merge -q side; echo new > a/new; git add a/new");
  CHECK(s.undo());
  CHECK(s.state() == first);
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
