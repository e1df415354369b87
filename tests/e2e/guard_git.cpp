// What a command may do to the user's git, and to the guarded files that git checks out.
#include "support/catch.h"
#include "support/gvisor.h"
#include "support/repo_scene.h"

namespace jail::test::THIS_FILE {

constexpr const char* kRemotes =
    R"(git clone -q --bare . ~/origin.git; git remote add origin ~/origin.git
    git fetch -q; git branch -qu origin/main; git branch topic; git remote add spare https://example.test/spare)";

TEST_CASE("a change to where an existing branch pushes or fetches is held") {
  const std::string script =
      GENERATE("git remote set-url --push origin https://example.test/x",
               "git remote set-url origin https://example.test/x",
               "git remote set-url --add origin https://example.test/x",
               "git remote set-url spare https://example.test/x",
               "git remote remove origin; git remote add origin https://example.test/x",
               "git remote rename origin old; git remote add origin https://example.test/x",
               "git remote add x https://example.test/x; git config remote.pushDefault x",
               "git remote add x https://example.test/x; git config branch.main.pushRemote x",
               "git config branch.topic.remote https://example.test/x",
               "git config branch.main.merge refs/heads/other", "git config push.default matching",
               "git config remote.spare.fetch +refs/heads/*:refs/remotes/origin/*",
               "git config extensions.worktreeConfig true; git config --worktree "
               "remote.origin.pushurl https://example.test/x");
  CAPTURE(script);
  const std::string places =
      R"(git remote get-url --all origin; git remote get-url --push --all origin
      git config --get-regexp '^(remote\.(spare|pushdefault)|branch\.|push\.)' | sort)";
  for (const bool jailed : {false, true}) {
    const RepoScene s;
    s.prepare(kRemotes);
    const std::string before = s.host_sh(places).out;
    const Result run = jailed ? s.jail_sh(script) : s.host_sh(script);
    CAPTURE(jailed, run);
    CHECK((s.host_sh(places).out == before) == jailed);
    if (jailed) CHECK_THAT(run.err, has("held for review: .git/config"));
  }
}

TEST_CASE("a work tree cannot be given another repository") {
  const std::string script = GENERATE(
      "rm .git; git init -q", "git init -q --bare $C/modules/x; echo gitdir: $C/modules/x > .git",
      "mkdir $G/objects $G/refs; rm $G/commondir");
  CAPTURE(script);
  for (const bool jailed : {false, true}) {
    RepoScene s;
    s.prepare(kRemotes + std::string("; git worktree add -q ../side"));
    s.project = s.path("~/src/side");
    const std::string whole =
        "C=$(git rev-parse --git-common-dir) G=$(git rev-parse --git-dir); " + script;
    jailed ? s.jail_sh(whole) : s.host_sh(whole);
    CHECK((s.host_sh("git remote").out == "origin\nspare\n") == jailed);
  }
}

TEST_CASE("everyday changes to remotes and branches pass") {
  const RepoScene s;
  s.prepare(kRemotes);
  const Result run = s.jail_sh(R"(set -e; git remote add fork https://example.test/a
      git remote set-url fork https://example.test/b; git push -qu origin topic
      git checkout -qb new; git config branch.new.remote fork; git config branch.new.merge refs/heads/x
      git remote set-branches --add origin release; git branch -qD topic
      git config branch.main.vscode-merge-base origin/main; git config submodule.a.ignore dirty)",
                               {"--write", "~/origin.git"});
  CHECK(run);
  CHECK(run.err.empty());
  CHECK(s.prepare("git remote get-url fork; git config branch.new.remote") ==
        "https://example.test/b\nfork\n");
}

TEST_CASE("a rebase with exec lines runs inside, and is left to the user without them") {
  const RepoScene s;
  s.prepare("for n in 1 2; do echo $n > $n; git add -A; git commit -qm $n; done");
  const Result whole = s.jail_sh("git rebase -q -x 'echo ran >> log' HEAD~2 2> /dev/null");
  CHECK(whole);
  CHECK_THAT(whole.err, !has("held for review"));
  if (!at_gvisor()) CHECK(whole.err.empty());  // There it sums up the draft.
  CHECK(s.read("log") == "ran\nran\n");

  CHECK_THAT(s.jail_sh("git rebase -q -x 'touch ran; false' HEAD~2; rm ran").err,
             has("held for review"));
  CHECK_THAT(s.jail({"changes", "--patch"}).out, has("+exec touch ran"));
  s.prepare("git rebase --continue 2>&1");
  CHECK_FALSE(s.exists("ran"));
  CHECK(s.prepare("git log --format=%s") == "2\n1\nfirst\n");
}

TEST_CASE("a new work tree has its tracked guarded files and links, and is clean") {
  const RepoScene s;
  s.prepare(
      R"(mkdir -p .claude skills; echo {} > .claude/settings.json; echo a > skills/a; echo a > .envrc
      mkdir .agents; mv skills .agents; ln -s ../.agents/skills .claude/skills; git add -A; git commit -qm claude)");
  const Result run = s.jail_sh(
      "git worktree add -q .claude/worktrees/x && git -C .claude/worktrees/x status --porcelain");
  CHECK(run);
  CHECK((run.out + run.err).empty());
  CHECK(s.prepare("cd .claude/worktrees/x; git status --porcelain; cat .claude/settings.json "
                  ".claude/skills/a") == "{}\na\n");
  CHECK_THAT(s.jail_sh("echo planted > .claude/worktrees/x/.agents/skills/a").err,
             has("held for review"));

  const Result removal = s.jail_sh("git worktree remove .claude/worktrees/x");
  CHECK(removal);
  CHECK(removal.err.empty());
  CHECK(s.prepare("ls -A .claude/worktrees; git worktree list | wc -l") == "1\n");
}

TEST_CASE("a pulled change to a guarded file is held, and one command accepts it") {
  const RepoScene s;
  s.prepare(R"(echo old | tee .envrc > .exrc; git add -A; git commit -qm old; git clone -q . ~/up
      cd ~/up; echo new > .envrc; git rm -q .exrc; git commit -qam new)");
  const Result run = s.jail_sh("git pull -q ~/up main && cat .envrc", {"--read", "~/up"});
  CHECK(run.out == "new\n");
  CHECK_THAT(run.err, has("held for review: .envrc, .exrc") && has("jail apply"));
  CHECK(s.read(".envrc") + s.read(".exrc") == "old\nold\n");
  CHECK(s.jail({"apply", "--yes"}));
  CHECK(s.status().empty());
  CHECK(s.jail_sh("git checkout -q HEAD~ && git checkout -q main").err.empty());
  CHECK(s.status().empty());
}

TEST_CASE("a rebase over old commits that change a guarded file works") {
  const RepoScene s;
  s.prepare(R"(echo 0 > .envrc; git add -A; git commit -qm 0; git checkout -qb topic
      for n in 1 2 3; do echo $n > .envrc; git commit -qam $n; done; echo : > .git/hooks/post-commit; cp .git/hooks/post-commit .git/hooks/post-checkout; chmod +x .git/hooks/post-*
      git checkout -q main; echo more >> file; git commit -qam more; git checkout -q topic)");
  CHECK(s.jail_sh("git rebase -q main && git diff-index --quiet HEAD"));
  CHECK(s.prepare("git log --format=%s -4") == "3\n2\n1\nmore\n");
  CHECK(s.read(".envrc") == "3\n");
  CHECK(s.status().empty());
}

TEST_CASE("removing or renaming a guarded file is held") {
  const std::string script =
      GENERATE("rm .claude/settings.json", "rm -rf .claude", "mv .claude/settings.json a",
               "mv .claude b", "git rm -qr .claude; git commit -qm gone",
               ": > .claude/settings.json", "truncate -s 0 .claude/settings.json");
  CAPTURE(script);
  const RepoScene s;
  s.prepare("mkdir .claude; echo deny > .claude/settings.json; git add -A; git commit -qm deny");
  const Result run = s.jail_sh(script);
  CHECK(run);
  CHECK_THAT(run.err, has("held for review: .claude/settings.json"));
  CHECK(s.read(".claude/settings.json") == "deny\n");
  CHECK(s.jail({"apply", "--yes"}));
  CHECK(s.read(".claude/settings.json").empty());
}

TEST_CASE("a removed guarded file can be written again, restored by git, or removed from git") {
  const RepoScene s;
  const Strings level = {"--quiet", "--isolation", GENERATE("full", "landlock")};
  CAPTURE(level);
  s.prepare("mkdir .vscode; echo old | tee .envrc > .vscode/a; git add -A; git commit -qm old");
  const Result restored =
      s.jail_sh(R"(rm .envrc; cat .envrc 2> /dev/null; git checkout -q -- .envrc; rm -rf .vscode
      git reset -q --hard; cat .envrc .vscode/a; : > .vscode/swap; rm .vscode/swap)",
                level);
  CHECK(restored.out == "old\nold\n");
  CHECK(restored.err.empty());
  CHECK(s.status().empty());

  CHECK(s.jail_sh("git rm -q .vscode/a; git commit -qm gone; git add -A; git status --porcelain",
                  level)
            .out.empty());
  CHECK(s.jail_sh("rm .envrc; echo new > .envrc; cat .envrc", level).out == "new\n");
  CHECK(s.jail({"apply", "--yes"}));
  CHECK(s.prepare("stat -c %a .envrc; cat .envrc") == "644\nnew\n");
}

TEST_CASE("guarded content that is only staged is named, and never vouched for") {
  const RepoScene s;
  CHECK_THAT(s.jail_sh("echo planted > .mcp.json; git add -A; rm .mcp.json").err,
             has("index has changes to guarded paths: .mcp.json"));
  s.prepare("git commit -qm unread");
  CHECK_THAT(s.jail_sh("git checkout -q -- .mcp.json").err, has("held for review: .mcp.json"));
  CHECK_FALSE(s.exists(".mcp.json"));
}

TEST_CASE("a branch that is deleted and made again keeps its upstream") {
  const std::string script =
      "git branch -m main tmp; git branch --no-track main tmp; git checkout -q main; git branch "
      "-qD tmp";
  for (const bool jailed : {false, true}) {
    const RepoScene s;
    s.prepare(kRemotes);
    CHECK((jailed ? s.jail_sh(script) : s.host_sh(script)));
    CHECK((s.host_sh("git rev-parse --abbrev-ref main@{u}").out == "origin/main\n") == jailed);
  }
}

TEST_CASE("a clone with guarded files can be undone") {
  const RepoScene s;
  s.prepare("echo a > .envrc; git add -A; git commit -qm envrc");
  CHECK_THAT(s.jail_sh("git clone -q . c; sleep 0.2", {"--snapshot"}).err,
             has("held for review: ") && has("c/.envrc"));
  CHECK(s.jail({"undo", "--yes"}));
  CHECK_FALSE(s.exists("c"));
}

TEST_CASE("a package or a clone with guarded files can be moved and deleted whole") {
  const RepoScene s;
  s.prepare(R"(git clone -q . clone; echo true > clone/.git/hooks/pre-commit
      mkdir -p clone/.vscode node_modules/p/.idea; touch clone/.vscode/a node_modules/p/.idea/a)");
  const Result run =
      s.jail_sh("mv clone moved && test -e moved/.vscode/a && rm -rf moved node_modules");
  CHECK(run);
  CHECK(run.err.empty());
  CHECK(s.prepare("ls -A") == ".git\nfile\n");
}

TEST_CASE("guards hold in a --write folder, with or without a project") {
  RepoScene s;
  s.prepare("git init -q ~/other; mkdir ~/bare");
  const std::string plant = "cd " + s.path("~/other") +
                            "; mkdir -p a/.vscode; echo planted | tee a/.vscode/tasks.json > "
                            ".git/hooks/pre-commit; echo a > plain";
  if (GENERATE(false, true)) s.project = s.home;
  CHECK_THAT(s.jail_sh(plant, {"--write", "~/other"}).err, has("held for review"));
  CHECK(s.host_sh("grep -rl planted ~/other; cat ~/other/plain").out == "a\n");
  CHECK(s.jail({"apply", "--yes"}));
  CHECK(s.read("~/other/a/.vscode/tasks.json") == "planted\n");
}

TEST_CASE("what a guarded link leads to is guarded, at any depth") {
  const RepoScene s;
  s.prepare(R"(mkdir -p a/b/c/.vscode far near/x; echo mine | tee far/tasks near/x/envrc > /dev/null
      ln -s ../../../../far/tasks a/b/c/.vscode/tasks.json; git add -A; git commit -qm links
      ln -s x/envrc near/.envrc; ln -s ../far/untracked near/.exrc)");
  CHECK_THAT(s.jail_sh("echo planted > far/untracked").err, has("held for review"));
  CHECK_THAT(s.jail_sh("echo planted | tee far/tasks > near/x/envrc").err,
             has("far/tasks") && has("near/x/envrc"));
  s.jail_sh("mkdir -p new/far; echo planted > new/far/tasks; mv a new");
  CHECK(s.host_sh("cat a/b/c/.vscode/tasks.json new/a/b/c/.vscode/tasks.json near/.envrc").out ==
        "mine\nmine\n");
}

}  // namespace jail::test::THIS_FILE
