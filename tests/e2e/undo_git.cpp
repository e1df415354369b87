// Undo of what a run did in git: its index, stashes and objects, whole or by path.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/catch.h"
#include "support/git_scene.h"

namespace jail::test::THIS_FILE {
namespace {

const Strings kRecorded = {"--snapshot"};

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

}  // namespace jail::test::THIS_FILE
