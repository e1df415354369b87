// Less common cases of guarding, undo, drafts and forks.
#include <csignal>

#include "support/catch.h"
#include "support/pty.h"
#include "support/repo_scene.h"
#include "support/sessions.h"

namespace jail::test::THIS_FILE {

TEST_CASE("a session goes on when the snapshot or fork that has paused it is killed") {
  const RepoScene s;
  const Sessions sessions(s);
  sessions.start("dev", {"--draft", "sleep", "600"});
  const auto state = [&] { return sessions.entry("dev")["state"]; };
  // A fork pauses the session, and then waits for the lock of its new draft.
  Process blocker(s.command({"sh", "-c", R"(cd ~/.local/state/jail/projects/*/snapshots/drafting
      exec 3> copy; flock 3; echo; read _)"}));
  blocker.read_line();
  Process fork(s.jailed({"fork", "dev", "--name", "copy"}));
  REQUIRE(eventually([&] { return state() == "paused"; }));
  fork.signal(SIGKILL);
  CHECK(eventually([&] { return state() == "running"; }));

  CHECK(s.jail({"snapshot", "dev", "first"}));
  CHECK(state() == "running");
  CHECK(s.jail({"pause", "dev"}));
  CHECK(s.jail({"snapshot", "dev", "second"}));
  CHECK(state() == "paused");
}

TEST_CASE("apply keeps a draft whose session wrote more and was killed during the question") {
  const RepoScene s;
  PausedJail run(s, "echo a > early", "echo b > late; echo done; read _",
                 {"--draft", "--name", "d"});
  Pty terminal(s.jailed({"apply", "d"}));
  terminal.expect("apply these?");
  run.write("\n");
  REQUIRE(run.read_line() == "done");
  run.signal(SIGKILL);
  run.finish();
  terminal.type("y\n");
  CHECK(terminal.finish());
  CHECK(s.jail({"apply", "d", "--yes"}));
  CHECK(s.read("early") + s.read("late") == "a\nb\n");
}

TEST_CASE("no git configuration of the repository shows a credential") {
  RepoScene s;
  s.prepare(R"(git config extensions.worktreeConfig true; git worktree add -q ~/other
      git config --worktree remote.a.url https://me:hunter1@example.test/a
      git -C ~/other config --worktree remote.b.url https://me:hunter2@example.test/b
      printf '# url = https://me:hunter3@example.test/c\n; extraHeader = hunter4\n' >> .git/config)");
  const std::string search = "grep -rh -e hunter -e 'example.test/[abc]' " + s.path(".git");
  REQUIRE(s.prepare(search + " | grep -c hunter") == "4\n");
  const Strings mode = GENERATE(Strings{}, Strings{"--draft"});
  if (GENERATE(false, true)) s.project = s.path("~/other");
  CAPTURE(mode, s.project);
  CHECK_THAT(s.jail_sh("git config pull.rebase true; " + search, mode).out,
             has("test/a") && has("test/b") && has("test/c") && !has("hunter"));
  CHECK(s.jail({"apply", "--yes"}));
  CHECK(s.prepare("git config pull.rebase; " + search + " | grep -c hunter") == "true\n4\n");
}

TEST_CASE("a git configuration with a syntax error shows no credential") {
  const RepoScene s;
  s.prepare(R"(git config remote.a.url https://me:hunter1@example.test/a
      git config http.extraHeader 'Key: hunter2'; echo '[broken' >> .git/config)");
  const std::string before = s.read(".git/config");
  const Strings mode = GENERATE(Strings{}, Strings{"--draft"});
  CHECK_THAT(s.jail_sh("cat .git/config", mode).out, has("[broken") && !has("hunter"));
  CHECK(s.read(".git/config") == before);
}

TEST_CASE("new commits in a submodule are examined after a draft and after a kill") {
  const RepoScene s;
  s.prepare("git clone -q . ~/lib; git submodule -q add ~/lib lib; git commit -qm lib");
  const std::string plant = R"(cd lib; git checkout -qb side
      git update-index --add --cacheinfo 100644,$(echo run | git hash-object -w --stdin),.envrc
      git commit -qm b; git checkout -qf -)";
  Strings next = {"changes"};
  if (GENERATE(false, true)) {
    REQUIRE(s.jail_sh(plant, {"--draft"}));
    next = {"apply", "--yes"};
  } else {
    PausedJail run(s, plant);
    run.signal(SIGKILL);
    run.finish();
    REQUIRE(eventually([] { return processes_with("echo paused").empty(); }));
  }
  CHECK_THAT(s.jail(next).err, has("new commits change guarded paths: lib/.envrc"));
  CHECK(s.prepare("git -C lib show side:.envrc") == "run\n");
}

TEST_CASE("a guarded file that is staged in a split index is named") {
  const RepoScene s;
  CHECK_THAT(s.jail_sh("echo planted > .mcp.json; git add -A; rm .mcp.json;"
                       "git update-index --split-index")
                 .err,
             has("index has changes to guarded paths: .mcp.json"));
}

TEST_CASE("core.hooksPath is guarded in a project that is called worktrees") {
  RepoScene s;
  s.prepare("git clone -q . ~/worktrees; git -C ~/worktrees config core.hooksPath tools");
  s.project = s.path("~/worktrees");
  CHECK_THAT(s.jail_sh("mkdir tools; echo planted > tools/pre-commit").err,
             has("held for review: tools/pre-commit"));
  CHECK_FALSE(s.exists("tools/pre-commit"));
}

TEST_CASE(
    "the user's edit is a conflict in an open file that the command has renamed or chmodded") {
  const Scene s;
  // The writes to "later" wait for the supervisor, which has by then seen the user's edits end.
  PausedJail run(s, "exec 3> a 4> b 5> c; mv a moved; chmod 600 b; mv c own; echo x >> own",
                 "touch later1 later2 later3; echo run >&3; echo run >&4; echo run >&5",
                 {"--snapshot"});
  s.prepare("echo the user was here | tee -a moved >> b");
  run.go_on();
  CHECK_THAT(s.jail({"undo", "--yes"}).err, has("conflict") && has(": b, moved\n"));
  CHECK(s.prepare("ls") == "b\nmoved\n");
}

TEST_CASE("a socket that a run has made is listed as added") {
  const Scene s;
  REQUIRE(s.jail({"--snapshot", "python3", "-c",
                  "import socket; socket.socket(socket.AF_UNIX).bind('app.sock')"}));
  CHECK_THAT(s.jail({"changes"}).out, has("added  app.sock"));
  CHECK(s.jail({"undo", "--yes"}));
  CHECK_FALSE(s.exists("app.sock"));
}

TEST_CASE("a record that is written in several pieces opens whole") {
  const Scene s;
  REQUIRE(s.jail_sh("seq -f %0200g 1500 | xargs mkdir", {"--snapshot"}));
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.prepare("ls").empty());
}

}  // namespace jail::test::THIS_FILE
