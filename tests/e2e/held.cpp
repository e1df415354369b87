#include <csignal>
#include <list>

#include "support/catch.h"
#include "support/pty.h"
#include "support/repo_scene.h"

namespace jail::test::THIS_FILE {

TEST_CASE("held changes are named, shown, applied and discarded") {
  const RepoScene s;
  s.write(".vscode/tasks.json", "old\nsame\n");
  const Result run = s.jail_sh(R"(printf 'new\nsame\n' > .vscode/tasks.json; echo a > .envrc
      printf '\033[2Jb' > .mcp.json; git config core.pager less; git config pull.ff only; exit 3)",
                               {"--report", s.path("~/report.json")});
  CHECK(run.code == 3);
  CHECK_THAT(run.err, has(".vscode/tasks.json") && has(".envrc") &&
                          has(".git/config (core.pager)") && has("jail apply"));
  CHECK_THAT(s.read("~/report.json"), has(".vscode/tasks.json"));
  CHECK_THAT(s.jail({"changes", "--patch"}).out,
             has("-old\n+new\n same\n") && has("+++ b/.envrc") && !has("\033"));
  CHECK_THAT(s.jail({"changes", "--json"}).out, has("\"added\"") && has("\"core.pager\""));

  CHECK(s.jail({"apply"}).code == 125);
  CHECK(s.jail({"apply", "--yes", "--", "file"}).code == 125);
  CHECK(s.jail({"apply", "--yes", "nonesuch"}).code == 125);
  CHECK_FALSE(s.jail({kJail, "apply", "--yes"}));
  CHECK(s.read(".vscode/tasks.json") == "old\nsame\n");

  CHECK(s.jail({"apply", "--yes", "--", ".vscode", ".git/config"}));
  CHECK(s.read(".vscode/tasks.json") == "new\nsame\n");
  CHECK(s.prepare("git config core.pager; git config pull.ff") == "less\nonly\n");
  CHECK(s.jail({"discard", "--yes"}));
  CHECK_FALSE(s.exists(".envrc"));
  CHECK_THAT(s.jail({"changes"}).out, has("Nothing is held"));
}

TEST_CASE("apply leaves a file that the user has changed since, unless forced") {
  const RepoScene s;
  s.jail_sh("echo theirs > .envrc");
  s.write(".envrc", "mine\n");
  CHECK(s.jail({"apply", "--yes"}).code == 1);
  CHECK(s.read(".envrc") == "mine\n");
  CHECK(s.jail({"apply", "--yes", "--force"}));
  CHECK(s.read(".envrc") == "theirs\n");
}

TEST_CASE("a guarded file too large to read at a question is applied only if it is named") {
  const RepoScene s;
  const Strings mode = GENERATE(Strings{}, Strings{"--draft"});
  CAPTURE(mode);
  s.prepare("seq 200000 > .envrc; git add .envrc; git commit -qm large");
  const std::string before = s.read(".envrc");
  s.jail_sh("sed -i 's/^99999$/planted/' .envrc; head -c 17M /dev/zero > .exrc; echo a > file",
            mode);
  CHECK_THAT(s.jail({"changes", "--patch"}).out,
             has(" 99998\n-99999\n+planted\n 100000\n") && has("too large to show"));

  Pty terminal(s.jailed({"apply"}));
  if (!mode.empty()) {
    terminal.expect("apply these?");
    terminal.type("y\n");
  }
  CHECK_THAT(terminal.finish().out, has("too large to review here: .envrc, .exrc"));
  s.jail({"apply", "--yes", "--", "."});
  CHECK((s.read(".envrc") == before));
  CHECK_FALSE(s.exists(".exrc"));
  CHECK(s.jail({"apply", "--yes", "--", ".envrc", ".exrc"}));
  CHECK(s.prepare("grep planted .envrc; wc -c < .exrc") == "planted\n17825792\n");
}

TEST_CASE("apply does not write through a link") {
  const RepoScene s;
  s.jail_sh("mkdir -p pkg; echo planted > pkg/.envrc");
  s.prepare("rm -rf pkg; mkdir ~/other; ln -s ~/other pkg");
  CHECK(s.jail({"apply", "--yes", "--force"}).code == 1);
  CHECK_FALSE(s.exists("~/other/.envrc"));
}

TEST_CASE("after jail is killed, the next call holds what was written") {
  const RepoScene s;
  s.write(".claude/settings.json", "mine\n");
  PausedJail run(s, "echo a > .envrc; echo b > .claude/settings.json");
  run.signal(SIGKILL);
  run.finish();
  CHECK(eventually([] { return processes_with("echo paused").empty(); }));
  const Strings next = GENERATE(Strings{"true"}, Strings{"changes"});
  CHECK_THAT(s.jail(next).err, has("from a run that was killed"));
  CHECK_FALSE(s.exists(".envrc"));
  CHECK(s.jail({"apply", "--yes"}));
  CHECK(s.read(".envrc") + s.read(".claude/settings.json") == "a\nb\n");
}

TEST_CASE("checking out a branch that changes guarded paths works, and leaves the host clean") {
  const RepoScene s;
  s.prepare(
      R"(mkdir .vscode .idea; for f in .vscode/a .vscode/gone .idea/a .envrc .exrc; do echo one > $f; done
      git add -A; git commit -qm one; git checkout -qb other
      git rm -qr .vscode/gone .idea .exrc; mkdir .claude
      for f in .vscode/a .vscode/new .envrc .mcp.json .claude/a; do echo two > $f; done
      git add -A; git commit -qm two; git checkout -q main)");
  for (const std::string branch : {"other", "main"}) {
    const Result run = s.jail_sh("git checkout -q " + branch + " && git status --porcelain");
    CAPTURE(branch, run);
    CHECK(run.code == 0);
    CHECK(run.out.empty());
    CHECK_THAT(run.err, !has("jail:"));
    CHECK(s.status().empty());
    CHECK(s.read(".vscode/a") == (branch == "main" ? "one\n" : "two\n"));
  }
}

TEST_CASE("a guarded path in a new commit is named, and a later checkout does not vouch for it") {
  const RepoScene s;
  const std::string keep = GENERATE("git checkout -qb new; git commit -qm x; git checkout -q main",
                                    "git stash -q; git branch new stash");
  const Result run = s.jail_sh("echo planted > .envrc; git add -A; " + keep);
  CHECK_THAT(run.err, has("new commits change guarded paths: .envrc"));
  CHECK_THAT(s.jail_sh("git checkout -q new").err, has("held for review: .envrc"));
  CHECK_FALSE(s.exists(".envrc"));
}

TEST_CASE("a submodule is checked out clean at a commit that was pinned before, and at no other") {
  const RepoScene s;
  s.prepare(
      R"(git clone -q . ~/lib; echo theirs > ~/lib/.envrc; git -C ~/lib add -A; git -C ~/lib commit -qm envrc
      git submodule -q add ~/lib sub; git commit -qm sub; git submodule -q deinit sub; rm -rf .git/modules)");
  CHECK(s.jail_sh("git submodule -q update --init", {"--read", "~/lib"}).err.empty());
  CHECK(s.read("sub/.envrc") == "theirs\n");

  s.jail_sh(R"(echo planted > sub/.envrc; git -C sub commit -qam x
      git -C sub branch kept; git checkout -qb new
      git commit -qam bump; git checkout -q main; git submodule -q update)");
  CHECK_THAT(s.jail_sh("git checkout -q new; git submodule -q update").err,
             has("held for review: sub/.envrc"));
  CHECK(s.read("sub/.envrc") == "theirs\n");
}

TEST_CASE("a second run does not take what the first planted for the user's") {
  const RepoScene s;
  PausedJail first(s, "echo planted > .envrc");
  PausedJail second(s, "true");
  CHECK_THAT(first.go_on().err + second.go_on().err, has("held for review: .envrc"));
  CHECK_FALSE(s.exists(".envrc"));
}

TEST_CASE("jail creates nothing in the project, before, during or after a run") {
  const RepoScene s;
  s.prepare("mkdir .vscode; touch .vscode/a .envrc .env; rm -r .git/hooks");
  const std::string before = s.listing();
  PausedJail run(s, "true", "ls -A");
  CHECK(s.listing() == before);
  CHECK(run.go_on().out == s.prepare("ls -A"));
  CHECK(s.listing() == before);
}

TEST_CASE("fifty runs at once in one project all succeed") {
  const RepoScene s;
  s.write(".claude/settings.json", "mine\n");
  std::list<Process> runs;
  for (int i = 0; i < 50; ++i) {
    runs.emplace_back(s.jailed({"sh", "-ec", R"(echo $0 > out-$0; git config branch.b$0.rebase true
        echo planted > .claude/$0; git log -1 > /dev/null)",
                                std::to_string(i)}));
  }
  for (auto& run : runs) CHECK(run.finish());
  CHECK(s.prepare("ls out-* | wc -l; git config --get-regexp ^branch | wc -l; ls .claude") ==
        "50\n50\nsettings.json\n");
}

TEST_CASE("git settings that runs write at the same time are all kept") {
  const RepoScene s;
  std::list<Process> runs;
  for (const char* name : {"a", "b", "c"}) {
    runs.emplace_back(
        s.jailed({"sh", "-ec", R"(touch $0; until [ -e a -a -e b -a -e c ]; do sleep 0.01; done
        for i in $(seq 100); do git config branch.$0$i.rebase true; done)",
                  name}));
  }
  for (auto& run : runs) CHECK(run.finish());
  CHECK(s.prepare("git config --get-regexp ^branch | wc -l; find .git -name '*.lock'") == "300\n");
}

TEST_CASE("what the command plants is held in a large folder, and at any depth") {
  const RepoScene s;
  s.prepare(R"(mkdir -p big wide/deep; cd big; seq 6000 | xargs touch; cd ../wide
      seq 400 | xargs mkdir; echo mine > 99/.envrc)");
  const Result run = s.jail_sh(
      "mkdir -p a/b/c/d/e/f/g/h/i/j; for d in big wide/98 a/b/c/d/e/f/g/h/i/j; do "
      "echo planted > $d/.envrc; done");
  CAPTURE(run);
  CHECK(s.prepare("find . -name .envrc") == "./wide/99/.envrc\n");
  CHECK_THAT(s.jail_sh("echo planted >> wide/99/.envrc").err, has("held for review"));
  CHECK(s.read("wide/99/.envrc") == "mine\n");
}

}  // namespace jail::test::THIS_FILE
