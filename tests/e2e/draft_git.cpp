// git's own commands in a draft, and in a run without a write monitor, which has one too.
#include "support/catch.h"
#include "support/repo_scene.h"

namespace jail::test::THIS_FILE {
namespace {

struct Drafted : RepoScene {
  Drafted() {
    prepare(
        "mkdir .vscode sub; echo a | tee .envrc .vscode/settings.json > sub/mise.toml; "
        "git add -A; git commit -qm guarded");
  }

  /// Runs the script, and gives the host what needs no review.
  void deliver(const std::string& script, bool is_monitored) const {
    REQUIRE(jail_sh("set -e; " + script, is_monitored ? Strings{"--draft"} : unmonitored));
    if (is_monitored) REQUIRE(jail({"apply", "--yes"}));
  }

  Strings unmonitored = {"-p", write("~/p.toml", "filesystem.monitor = false")};
};

}  // namespace

TEST_CASE_METHOD(Drafted, "the patch of an applied draft has the new content") {
  deliver("echo two >> file; for i in $(seq 250); do echo $i > new$i; done", GENERATE(true, false));
  write("~/patch", jail({"changes", "--patch"}).out);
  CHECK(prepare("git clone -q . ~/copy; cd ~/copy; git apply ~/patch; cat file new1 new99") ==
        "one\ntwo\n1\n99\n");
}

TEST_CASE_METHOD(Drafted, "undo of an applied draft keeps the user's later edit") {
  prepare("seq 100 > lines");
  deliver("sed -i 1s/.*/run/ lines", GENERATE(true, false));
  prepare("sed -i 99s/.*/mine/ lines");
  CHECK(jail({"undo", "--yes"}));
  CHECK(prepare("grep '[a-z]' lines") == "mine\n");
}

TEST_CASE_METHOD(Drafted, "a draft's work tree arrives whole, but for what was planted in it") {
  const std::string before = prepare("ls -A; git worktree list; git branch");
  deliver(
      "git worktree add -q trees/x; cd trees/x; echo planted | tee .mcp.json > sub/mise.toml; "
      "git commit -qam planted",
      GENERATE(true, false));
  CHECK(prepare("cd trees/x; git status -s; cat .envrc .vscode/*; ls; ! test -e .mcp.json") ==
        " D sub/mise.toml\na\na\nfile\n");
  CHECK(jail({"undo", "--yes"}));
  CHECK(prepare("ls -A; git worktree list; git branch") == before);
}

TEST_CASE_METHOD(Drafted, "a draft's checkout removes guarded files, and its own commit does not") {
  const bool is_monitored = GENERATE(true, false);
  prepare("git branch old HEAD~");
  deliver("git checkout -q old", is_monitored);
  CHECK(prepare("ls -A") == ".git\nfile\n");
  CHECK(jail({"undo", "--yes"}));
  CHECK(prepare("git status -sb; cat .envrc sub/mise.toml") == "## main\na\na\n");
  deliver("git rm -q .envrc; git commit -qm gone", is_monitored);
  CHECK(read(".envrc") == "a\n");
}

TEST_CASE_METHOD(Drafted, "a draft's removal of a work tree arrives whole") {
  prepare("git worktree add -q trees/x; git worktree add -q trees/y");
  deliver("git worktree remove trees/x; git worktree move trees/y trees/z; rm -r .vscode",
          GENERATE(true, false));
  CHECK(prepare("ls trees .git/worktrees; git -C trees/z status -s; cat .vscode/*") ==
        ".git/worktrees:\ny\n\ntrees:\nz\na\n");
  CHECK(jail({"undo", "--yes"}));
  CHECK(prepare("git -C trees/x status -sb; git -C trees/y status -sb") == "## x\n## y\n");
}

TEST_CASE_METHOD(Drafted, "a guarded file stays in a deleted folder that the user has added to") {
  REQUIRE(jail_sh("rm -r sub", {"--draft"}));
  write("sub/mine", "");
  CHECK(jail({"apply", "--yes"}));
  CHECK(prepare("ls sub") == "mine\nmise.toml\n");
}

TEST_CASE_METHOD(Drafted, "a draft can clone its repository, and link to the host's files") {
  prepare(GENERATE("true", "git gc -q"));
  deliver("git clone -q . copy; ln file second", GENERATE(true, false));
  CHECK(prepare("git -C copy fsck; git -C copy log --format=%s; cat second") ==
        "guarded\nfirst\none\n");
}

TEST_CASE_METHOD(Drafted, "a draft's unfinished rebase arrives without its exec lines") {
  prepare(
      "git checkout -qb side; echo side > file; git commit -qam side; touch b; git add b; "
      "git commit -qm b; git checkout -q main; echo main > file; git commit -qam main; "
      "git checkout -q side");
  deliver("git rebase -x 'touch ran' main || true", GENERATE(true, false));
  const std::string todo = ".git/rebase-merge/git-rebase-todo";
  CHECK_THAT(read(todo), has("pick ") && !has("exec"));
  SECTION("the user goes on with it") {
    CHECK(prepare("git rebase --skip >&2; ls") == "b\nfile\nsub\n");
  }
  SECTION("the user accepts the rest") {
    CHECK(jail({"apply", "--yes", "--", todo}));
    CHECK_THAT(read(todo), has("exec touch ran"));
  }
}

TEST_CASE_METHOD(Drafted, "undo takes an unmonitored run's branches and commits for its own") {
  deliver(
      "git branch new; git checkout -qb side HEAD~; echo two > file; git commit -qam two; "
      "git rebase -q main; git checkout -q main; git merge -q side",
      false);
  CHECK(jail({"undo", "--yes"}));
  CHECK(prepare("git branch; git log --format=%s") == "* main\nguarded\nfirst\n");
}

TEST_CASE_METHOD(Drafted, "undo keeps the user's commits that an unmonitored run has merged") {
  prepare("git checkout -qb mine; git commit -q --allow-empty -m mine; git checkout -q main");
  deliver("git merge -q --no-ff -m merged mine", false);
  prepare("git branch -qd mine");
  CHECK(jail({"undo", "--yes"}));
  CHECK(prepare("git log --branches --format=%s | sort") == "first\nguarded\nmine\n");
}

}  // namespace jail::test::THIS_FILE
