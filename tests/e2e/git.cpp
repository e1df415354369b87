#include "support/catch.h"
#include "support/repo_scene.h"

namespace jail::test::THIS_FILE {

TEST_CASE("a day's git commands work, and jail has nothing to say") {
  const RepoScene s;
  s.prepare("git init -q --bare ~/origin.git");
  const Result day = s.jail_sh(R"(set -e; exec 2>&1
      echo two > second; git add -A; git commit -qm second
      git checkout -qb topic; echo three > third; git add -A; git commit -qm third
      git checkout -q main; echo more >> file; git stash -q; git stash pop -q; git commit -qam more
      git checkout -q topic; git rebase -q main; git gc -q
      git remote add origin ~/origin.git; git push -qu origin topic main
      git branch -q --track copy origin/main; git branch -m copy renamed
      git remote add spare https://example.test/x.git; git remote remove spare)",
                               {"--write", "~/origin.git"});
  CHECK(day);
  CHECK(day.err.empty());
  CHECK(s.prepare("git log --format=%s topic") == "third\nmore\nsecond\nfirst\n");
  CHECK(s.prepare("git rev-parse --abbrev-ref topic@{u} renamed@{u}; git remote") ==
        "origin/topic\norigin/main\norigin\n");
  CHECK(s.status().empty());
  CHECK(s.host_sh("git fsck --strict"));
}

TEST_CASE("git inside has the user's identity, aliases and ignore file, but no credentials") {
  const RepoScene s;
  s.write("~/.config/git/ignore", "*.swp\n");
  s.write("~/work.inc", "[user]\nemail = work@example.test\n");
  s.write("~/.git-credentials", "https://me:stored-marker@example.test\n");
  s.prepare(R"(git config --global alias.last 'log -1 --format=%an/%ae'
      git config --global includeIf.gitdir:~/src/.path ~/work.inc
      git config --global credential.helper store
      git config --global http.extraHeader 'Authorization: header-marker'
      git config --global url.https://rewrite-marker@example.test/.insteadOf work:
      git config http.https://example.test/.extraHeader 'Authorization: local-marker'
      git remote add origin https://me:url-marker@example.test/app.git; touch x.swp)");
  const Result work =
      s.jail_sh("git add -A; git commit -q --allow-empty -m x; git last; git ls-files");
  CHECK(work.out == "Tester/work@example.test\nfile\n");

  const std::string search = "git config --list; cat .git/config ~/.git-credentials ~/.gitconfig";
  for (const char* kind : {"stored", "header", "rewrite", "local", "url"})
    CHECK_THAT(s.host_sh(search).out, has(kind + std::string("-marker")));
  for (const Strings& options : {Strings{}, Strings{"--read-only"}}) {
    CHECK_THAT(s.jail_sh(search, options).out,
               !has("marker") && has("https://example.test/app.git"));
  }
  CHECK(s.jail_sh("git config pull.rebase true; git config --global core.pager cat"));
  CHECK_THAT(s.read(".git/config"), has("url-marker") && has("local-marker") && has("rebase"));
}

TEST_CASE("git init works, and its repository reaches the host") {
  const RepoScene s;
  s.prepare("rm -rf .git");
  const Result made = s.jail_sh(
      "git init -q && git add -A && git commit -qm new && git remote add origin "
      "git@example.test:a");
  CHECK(made);
  CHECK(made.err.empty());
  CHECK(s.prepare("git log --format=%s; git remote") == "new\norigin\n");
}

TEST_CASE("git works in a linked work tree, and the other work trees stay out of reach") {
  RepoScene s;
  const std::string make = GENERATE(
      "git worktree add -q ../side",
      "git worktree add -q ../side; echo 'gitdir: ../app/.git/worktrees/side' > ../side/.git",
      "git clone -q --bare . ../bare.git; git -C ../bare.git worktree add -q ../side");
  CAPTURE(make);
  s.prepare(make);
  s.project = s.path("~/src/side");
  const Result work = s.jail_sh(R"(set -e; echo two > second; git add -A; git commit -qm second
      git remote add up https://example.test/a.git; git gc -q; git worktree prune)");
  CHECK(work);
  CHECK(work.err.empty());
  CHECK(s.prepare("git log -1 --format=%s; git remote get-url up") ==
        "second\nhttps://example.test/a.git\n");
  CHECK(s.host_sh("cat ../app/file"));
  CHECK_FALSE(s.jail_sh("cat ../app/file"));

  const std::string hook = "\"$(git rev-parse --git-common-dir)/hooks/pre-commit\"";
  CHECK_THAT(s.jail_sh("echo false > " + hook).err, has("held for review"));
  CHECK_FALSE(s.host_sh("test -e " + hook));
}

TEST_CASE("work trees can be added and removed, and those outside are not pruned") {
  const RepoScene s;
  s.prepare("git worktree add -q ../side; git worktree add -q old");
  const Result work = s.jail_sh(R"(set -e; git worktree add -q .claude/worktrees/new
      git -C .claude/worktrees/new commit -q --allow-empty -m there
      git worktree remove old; git worktree prune)");
  CHECK(work);
  CHECK(work.err.empty());
  CHECK(s.prepare("git -C .claude/worktrees/new log -1 --format=%s") == "there\n");
  CHECK(s.host_sh("git -C ../side status"));
  CHECK_FALSE(s.exists("old"));
}

TEST_CASE("submodules can be added, updated and committed to") {
  RepoScene s;
  s.prepare("git clone -q . ~/lib; git submodule -q add ~/lib old; git commit -qm old");
  const Result work = s.jail_sh(R"(set -e; git submodule -q add ~/lib deps/new
      git submodule -q update --init; git -C old commit -q --allow-empty -m inner
      git -C old remote add up https://example.test/a.git; git add -A; git commit -qm new)",
                                {"--read", "~/lib"});
  CHECK(work);
  CHECK(work.err.empty());
  CHECK(s.status().empty());
  CHECK(s.prepare("git -C old remote; git -C deps/new log --format=%s") == "origin\nup\nfirst\n");

  s.project = s.path("old");
  CHECK(s.jail_sh("git commit -q --allow-empty -m 'as the project'"));
}

TEST_CASE("settings pass both ways while the command runs") {
  const RepoScene s;
  PausedJail run(s, "git config pull.rebase true",
                 "for _ in $(seq 600); do git config alias.mine && exit; sleep 0.1; done");
  CHECK(eventually([&] { return bool(s.host_sh("git config pull.rebase")); }));
  s.prepare("git config alias.mine status");
  CHECK(run.go_on().out == "status\n");
}

}  // namespace jail::test::THIS_FILE
