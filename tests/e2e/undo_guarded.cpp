// Undo of a run's changes to guarded files, with mounts and without.
#include "support/catch.h"
#include "support/container.h"
#include "support/repo_scene.h"

namespace jail::test::THIS_FILE {
namespace {

struct Recorded : RepoScene {
  Command command_of(const std::string& script, const char* isolation = "landlock") const {
    const Strings words = {"--snapshot", "sh", "-ec", script};
    return std::string(isolation) == "landlock" ? landlocked(*this, words) : jailed(words);
  }
  std::string state() const {
    return prepare(
        "git config --local -l; git branch; git worktree list; "
        "find . -path ./.git -prune -o -print -type f -exec cat {} ';' | sort");
  }
};

}  // namespace

TEST_CASE_METHOD(Recorded, "landlock: undo restores guarded files, and nothing that was planted") {
  prepare("mkdir data; echo mine > data/.envrc; echo a > .envrc; git add .envrc; git commit -qm a");
  const std::string script = GENERATE(
      "git remote add f https://example.invalid/f", "rm -rf data",
      "git worktree add -q a; git worktree add -q b; git worktree move b c; git worktree remove c",
      "git clone -q . a; mv a b; git init -q c; rm -rf c",
      "git commit -q --allow-empty -m b; git rebase -q -x true HEAD~",
      "mkdir a; echo planted > a/.envrc; mv a b", "echo planted > data/.envrc; mv data b",
      "rm data/.envrc; mv data b", "echo planted > data/.envrc; rm -r data");
  CAPTURE(script);
  const std::string before = state();
  REQUIRE(run(command_of(script)));
  const Result undone = jail({"undo", "--yes"});
  CHECK(undone);
  CHECK_THAT(undone.err, !has("conflict") && !has("restored"));
  CHECK(state() == before);
}

TEST_CASE_METHOD(Recorded,
                 "landlock: undo restores no file of a run that came and went meanwhile") {
  prepare("mkdir data; touch data/plain");
  const std::string removal = GENERATE("rm -rf data", "mv data other; rm -rf other");
  Process recorded(
      command_of("touch first; echo ready; read _; " + removal + "; echo gone; read _"));
  recorded.read_line();
  Process planter(
      landlocked(*this, {"sh", "-c", "echo planted > data/.envrc; echo ready; read _"}));
  planter.read_line();
  CHECK(read("data/.envrc") == "planted\n");
  recorded.write("\n");
  recorded.read_line();
  planter.finish("\n");
  recorded.finish("\n");
  jail({"undo", "--yes"});
  CHECK(prepare("ls -A data") == "plain\n");
}

TEST_CASE_METHOD(Recorded, "git's configuration is undone key by key") {
  Process recorded(command_of(
      "for i in $(seq 20); do git config branch.b$i.rebase true; echo ready; read _; done",
      "full"));
  for (int turn = 0; turn < 20; ++turn) {
    recorded.read_line();
    prepare("git config branch.b" + std::to_string(turn + 1) + ".description mine");
    recorded.write("\n");
  }
  CHECK_THAT(recorded.finish().err, !has("a program outside the jail"));
  CHECK(jail({"undo", "--yes"}));
  CHECK(prepare("git config -l | grep -c description=mine; ! git config -l | grep rebase") ==
        "20\n");
}

TEST_CASE_METHOD(Recorded, "git's locks are nobody's change") {
  prepare(
      "git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib lib; git "
      "commit -qm lib");
  // Once the index is written other than by git, it is recorded as a file.
  const Result result =
      run(command_of("git submodule -q deinit -f lib; git submodule -q update --init; git status; "
                     "git mv lib moved; "
                     "git status; git rm -qf moved; : >> .git/index; for i in 1 2 3; do touch $i; "
                     "git add $i; done",
                     "full"));
  CHECK(result);
  CHECK_THAT(result.err, !has("a program outside the jail"));
  CHECK_THAT(jail({"changes", "--json"}).out, !has("index.lock"));
  CHECK(jail({"undo", "--yes"}));
  CHECK(prepare("git status -s; ls lib") == "file\n");
}

}  // namespace jail::test::THIS_FILE
