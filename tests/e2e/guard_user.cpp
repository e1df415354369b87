// The user keeps working on the host while a command runs.
#include <csignal>

#include "support/catch.h"
#include "support/container.h"
#include "support/repo_scene.h"

namespace jail::test::THIS_FILE {

const Strings kLandlock = {"--isolation", "landlock"};

TEST_CASE("the user's own changes to guarded paths stay, and jail says nothing") {
  const RepoScene s;
  const Strings level = GENERATE(Strings{}, kLandlock);
  CAPTURE(level);
  s.prepare(
      "mkdir .claude; echo old | tee .envrc > .claude/settings.json; git add -A; git commit -qm "
      "old");
  PausedJail run(s, "echo a > a; git status > /dev/null",
                 "cat .envrc .claude/settings.json .idea/a; git config core.sshCommand",
                 level + Strings{"--quiet"});
  s.prepare(R"(echo one > .envrc; git commit -qam one; echo two > .envrc; git commit -qam two
      echo new > t; mv t .claude/settings.json; mkdir .idea; echo idea > .idea/a
      git config core.sshCommand mine; echo true > .git/hooks/pre-commit)");
  const Result result = run.go_on();
  CHECK(result.out == "two\nnew\nidea\nmine\n");
  CHECK_THAT(result.err, !has("held") && !has("guarded"));
  CHECK(s.prepare("cat .envrc .claude/settings.json .idea/a .git/hooks/pre-commit; git config "
                  "core.sshCommand") == "two\nnew\nidea\ntrue\nmine\n");
}

TEST_CASE("a commit inside keeps a guarded change that the user has pulled") {
  const RepoScene s;
  s.prepare(
      R"(mkdir .vscode; echo old > .vscode/a; git add -A; git commit -qm old; git clone -q . ~/up
      cd ~/up; echo new > .vscode/a; git commit -qam new)");
  PausedJail run(s, "echo a > a", "git add -A; git commit -qm work");
  s.prepare("git pull -q ~/up main");
  CHECK(run.go_on().err.empty());
  CHECK(s.prepare("git show HEAD:.vscode/a") == "new\n");
}

TEST_CASE("the user's git works around a placeholder, and the command's sees its file") {
  const RepoScene s;
  s.prepare("git clone -q . ~/up; cd ~/up; echo theirs > .mcp.json; git add -A; git commit -qm up");
  const std::string exclude = s.read(".git/info/exclude");
  PausedJail run(s, R"(mkdir -p .claude 'a b' sub; echo gitdir: /nowhere > sub/.git
      for f in .claude/settings.local.json .mcp.json 'a b/.envrc'; do echo planted > "$f"; done)",
                 "cat .mcp.json; git status --porcelain -uall");
  CHECK(s.prepare("grep -rs planted . || true").empty());
  CHECK(s.status().empty());
  CHECK(s.prepare("git add -A; git diff --cached --name-only; git -C sub status --porcelain")
            .empty());
  s.prepare("git pull -q ~/up main");

  const Result result = run.go_on();
  CHECK(result.out == "theirs\n?? .claude/settings.local.json\n?? \"a b/.envrc\"\n");
  CHECK_THAT(result.err, has(".mcp.json") && has(".claude/settings.local.json"));
  CHECK(s.prepare("find . -name .git -prune -o -type f -print | sort; cat .mcp.json; ls -A sub") ==
        "./.mcp.json\n./file\ntheirs\n");
  CHECK_FALSE(s.exists(".claude"));
  CHECK(s.read(".git/info/exclude") == exclude);
}

TEST_CASE(
    "the user's change to a file that the command has written shows inside, and both are kept") {
  const RepoScene s;
  const bool existed = GENERATE(true, false);
  const std::string save = GENERATE("echo mine > .envrc", "echo mine > t; mv t .envrc");
  CAPTURE(existed, save);
  if (existed) s.write(".envrc", "old\n");
  PausedJail run(s, "echo planted > .envrc", "cat .envrc");
  s.prepare(save);
  CHECK(run.go_on().out == "mine\n");
  CHECK(s.read(".envrc") == "mine\n");
  CHECK_THAT(s.jail({"changes", "--patch"}).out, has("+planted"));
}

TEST_CASE("held changes can be listed, applied and discarded while the run lasts") {
  const RepoScene s;
  const Strings level = GENERATE(Strings{}, kLandlock);
  CAPTURE(level);
  PausedJail run(s, "echo a > .envrc; echo b > .exrc", "cat .envrc", level);
  CHECK_THAT(s.jail({"changes"}).out, has(".envrc") && has(".exrc"));
  CHECK(s.jail({"apply", "--yes", "--", ".envrc"}));
  CHECK(s.jail({"discard", "--yes"}));
  const Result result = run.go_on();
  CHECK(result.out == "a\n");
  CHECK_THAT(result.err, !has("held"));
  CHECK(s.read(".envrc") == "a\n");
  CHECK_FALSE(s.exists(".exrc"));
}

TEST_CASE("after a kill the host has nothing planted, and the next call leaves no trace") {
  const RepoScene s;
  s.write(".mcp.json", "mine\n");
  const std::string before = s.listing();
  PausedJail run(s,
                 "mkdir .claude; echo planted | tee .claude/a .mcp.json > .git/hooks/pre-commit");
  run.signal(SIGKILL);
  run.finish();
  CHECK(eventually([] { return processes_with("echo paused").empty(); }));
  CHECK(s.prepare("grep -rs planted . || true").empty());
  CHECK_THAT(s.jail({"changes"}).out, has(".claude/a") && has(".mcp.json") && has("pre-commit"));
  CHECK(s.listing() == before);
}

TEST_CASE("a write is held when the user renames the project during the run") {
  RepoScene s;
  const Strings level = GENERATE(Strings{}, kLandlock);
  CAPTURE(level);
  PausedJail run(s, "echo a > .mcp.json", "echo b > .envrc; echo c > plain", level);
  s.prepare("mv ../app ../renamed; mkdir ../app");
  CHECK_THAT(run.go_on().err, has("held for review: .envrc, .mcp.json"));
  CHECK_THAT(s.jail({"changes"}).out, has("Nothing is held"));
  s.project = s.path("~/src/renamed");
  CHECK(s.prepare("ls -A") == ".git\nfile\nplain\n");
  CHECK(s.jail({"apply", "--yes"}));
  CHECK(s.read(".mcp.json") + s.read(".envrc") == "a\nb\n");
}

TEST_CASE("without mounts, only the command's part of a file is reverted") {
  const RepoScene s;
  s.prepare("seq 20 > .envrc");
  PausedJail run(s,
                 "sed -i s/^2$/planted/ .envrc; git config core.pager planted; git config pull.ff "
                 "only; /bin/true",
                 "true", kLandlock);
  s.prepare("sed -i s/^19$/mine/ .envrc; git config core.editor mine");
  CHECK_THAT(run.go_on().err, has(".envrc") && has("core.pager") && !has("core.editor"));
  CHECK(s.read(".envrc") == s.prepare("seq 20 | sed s/^19$/mine/"));
  CHECK_THAT(s.read(".git/config"), has("mine") && has("only") && !has("planted"));
}

TEST_CASE("without mounts, neither of two runs puts back what the other has planted") {
  const RepoScene s;
  s.write(".envrc", "mine\n");
  PausedJail first(s, "echo first > .envrc; /bin/true", "true", kLandlock);
  PausedJail second(s, "echo second > .envrc; /bin/true", "true", kLandlock);
  const bool in_order = GENERATE(true, false);
  CHECK_THAT((in_order ? first : second).go_on().err, has("held for review"));
  CHECK_THAT((in_order ? second : first).go_on().err, has("held for review"));
  CHECK(s.read(".envrc") == "mine\n");
}

TEST_CASE("the record of a work tree that the user adds during the run is not pruned") {
  const RepoScene s;
  PausedJail run(s, "true", "git worktree prune; git gc -q");
  s.prepare("git worktree add -q ../f; cd ../f; echo a > staged; git add staged");
  CHECK(run.go_on());
  CHECK(s.prepare("git -C ../f status --porcelain") == "A  staged\n");
}

TEST_CASE("the pid file of a live process on the host cannot be replaced") {
  const RepoScene s;
  Process server(
      s.command({"sh", "-c", "mkdir .pg; echo $$ > .pg/postmaster.pid; echo ready; read _"}));
  REQUIRE(server.read_line() == "ready");
  const std::string pid = s.read(".pg/postmaster.pid");
  for (const char* script :
       {"rm .pg/postmaster.pid", "echo 2 > .pg/postmaster.pid",
        "echo 2 > t; mv t .pg/postmaster.pid", "mv .pg/postmaster.pid t", "mv .pg other"}) {
    CAPTURE(script);
    const Result run = s.jail_sh(script);
    CHECK_FALSE(run);
    CHECK_THAT(run.err, has("runs outside the jail"));
    CHECK(s.read(".pg/postmaster.pid") == pid);
  }
  server.finish("\n");
  CHECK(s.jail_sh("rm .pg/postmaster.pid"));

  // A pid from inside a jail can be that of any process outside.
  Process other(s.command({"sh", "-c", "echo $$; read _"}));
  CHECK(s.jail_sh("echo " + other.read_line() + " > own.pid; touch own.pid"));
  CHECK(s.jail_sh("rm own.pid"));
}

}  // namespace jail::test::THIS_FILE
