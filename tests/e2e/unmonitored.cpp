// Runs that have no write monitor, whose writes go to a draft that is applied at exit.
#include <unistd.h>

#include <csignal>

#include "support/catch.h"
#include "support/container.h"
#include "support/repo_scene.h"

namespace jail::test::THIS_FILE {
namespace {

struct Unmonitored : RepoScene {
  Strings options = {"-p", write("~/p.toml", "filesystem.monitor = false")};
};

constexpr const char* kTakeListener = R"(
import ctypes, platform, struct
libc = ctypes.CDLL(None)
allow = ctypes.create_string_buffer(struct.pack("HBBI", 6, 0, 0, 0x7fff0000))
program = struct.pack("HP", 1, ctypes.addressof(allow))
libc.prctl(38, 1, 0, 0, 0)
print(libc.syscall(317 if platform.machine() == "x86_64" else 277, 1, 8, program) >= 0))";

}  // namespace

TEST_CASE("with no listener, writes arrive at exit, guarded ones are held, and undo works") {
  const RepoScene s;
  const std::string other = s.mkdir("~/other");
  s.write("~/other/old", "old\n");
  const std::string log = s.write("~/log", "");
  Command command = s.jailed({"--write", other, "--write", log, "sh", "-ec", R"(
      echo two > file; git commit -qam two; echo a > .envrc; git config core.pager planted
      git config pull.ff only; echo a > $0/.mcp.json; echo new > $0/old; echo line >> $1
      echo ready; read _; exit 3)",
                              other, log});
  command.before = hold_the_listener;
  Process jailed(command);
  jailed.read_line();
  CHECK(s.read("file") + s.read("~/other/old") + s.read("~/log") == "one\nold\n");
  s.write(".vscode/tasks.json", "mine\n");

  const Result run = jailed.finish("\n");
  CHECK(run.code == 3);
  CHECK_THAT(run.err, has("writes go to a draft") && has("seccomp listener") &&
                          has("held for review: ") && has(".git/config (core.pager)"));
  CHECK(s.read("file") + s.read("~/other/old") + s.read("~/log") == "two\nnew\nline\n");
  CHECK(s.prepare(
            "git log -1 --format=%s; git status -s; git config pull.ff; ! git config core.pager") ==
        "two\n?? .vscode/\nonly\n");
  CHECK_FALSE(s.exists("~/other/.mcp.json"));
  CHECK_THAT(s.jail({"changes"}).out, has("Changed by session") && has("Held from session"));

  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.read("file") + s.read("~/other/old") + s.read(".vscode/tasks.json") ==
        "one\nold\nmine\n");
  CHECK(s.prepare("git log -1 --format=%s") == "first\n");
  CHECK(s.jail({"apply", "--yes"}));
  CHECK(s.prepare("cat .envrc ~/other/.mcp.json; git config core.pager") == "a\na\nplanted\n");
}

TEST_CASE("with no listener, doctor says how writes arrive") {
  const Scene s;
  Command command = s.jailed({"doctor"});
  CHECK_THAT(run(command).out, !has("draft"));
  command.before = hold_the_listener;
  CHECK_THAT(run(command).out, has("writes go to a draft"));
}

TEST_CASE_METHOD(Unmonitored, "jail apply delivers an unmonitored run's work so far") {
  PausedJail run(*this, "echo two | tee brief > file; git commit -qam two; echo a > .envrc",
                 "rm brief; echo three > file; git commit -q --amend -am three", options);
  CHECK(jail({"apply", "--yes"}));
  CHECK(prepare("cat file; git log -1 --format=%s; git status -s") == "two\ntwo\n?? brief\n");
  CHECK_THAT(run.go_on().err, has("held for review: .envrc"));
  CHECK(prepare("cat file; git log --format=%s; git status -s") == "three\nthree\nfirst\n");
}

TEST_CASE_METHOD(Unmonitored, "the user's edits and commits during an unmonitored run are merged") {
  prepare("seq 100 > lines; git add lines; git commit -qm lines");
  PausedJail run(*this, "sed -i 1s/.*/run/ lines; git commit -qam run", "true", options);
  prepare("sed -i 99s/.*/host/ lines; git commit -qam mine");
  CHECK_THAT(run.go_on().err, has("merged with your changes: lines"));
  CHECK(prepare("git status -s; git show HEAD:lines | grep '[a-z]'") == "run\nhost\n");
}

TEST_CASE_METHOD(Unmonitored, "after a conflict, an unmonitored run's work waits in its draft") {
  PausedJail run(*this, "echo run | tee new > file", "true", options);
  write("file", "host\n");
  CHECK_THAT(run.go_on().err, has("nothing was applied: file") && has("--branch NAME"));
  CHECK(prepare("cat file; ls") == "host\nfile\n");
  CHECK(jail({"apply", "--yes", "--branch", "work"}));
  CHECK(prepare("git show work:file work:new") == "run\nrun\n");
}

TEST_CASE_METHOD(Unmonitored, "the next run applies what a killed, unmonitored run wrote") {
  PausedJail run(*this, "echo two > file; echo a > .envrc", "true", options);
  run.signal(SIGKILL);
  run.finish();
  CHECK(read("file") == "one\n");
  const Result next = jail({"cat", "file"});
  CHECK(next.out == "two\n");
  CHECK_THAT(next.err, has("from a run that was killed: .envrc"));
  CHECK_FALSE(exists(".envrc"));
}

TEST_CASE_METHOD(Unmonitored, "without a monitor, --draft waits and a folder around it does not") {
  const std::string mode = GENERATE("--draft", "--snapshot");
  CHECK(jail_sh("echo two > file; echo a > ../beside; echo a > ../.envrc",
                options + Strings{mode, "--write", path("~/src")}));
  CHECK(read("file") + read("~/src/beside") == (mode == "--draft" ? "one\na\n" : "two\na\n"));
  CHECK_FALSE(exists("~/src/.envrc"));
}

TEST_CASE_METHOD(Unmonitored, "without a monitor, what cannot have a layer is refused") {
  const std::string other = mkdir("~/other");
  PausedJail live(*this, "true", "! touch " + other + "/a", options + Strings{"--name", "dev"});
  const Result refused = jail({"allow", "--session", "dev", "--write", other});
  CHECK(refused.code == 125);
  CHECK_THAT(refused.err, has("without the write monitor") && has("start it again with --write"));
  CHECK(live.go_on());

  const Result weaker = run(landlocked(*this, options + Strings{"touch", "ran"}));
  CHECK(weaker.code == 125);
  CHECK_THAT(weaker.err, has("without the write monitor"));
  CHECK_FALSE(exists("ran"));
}

TEST_CASE_METHOD(Unmonitored, "an unmonitored run spares the user's other work trees") {
  prepare("git worktree add -q ~/side");
  CHECK(jail_sh("git worktree prune; echo two > file", options));
  CHECK(read("file") == "two\n");
  CHECK(host_sh("git -C ~/side status"));
}

TEST_CASE_METHOD(Unmonitored, "an unmonitored run's writes follow a project that is renamed") {
  PausedJail run(*this, "echo two | tee new > file; echo a > .envrc", "true", options);
  const std::string old = project;
  prepare("mv \"$PWD\" ../renamed");
  project = path("~/src/renamed");
  CHECK_THAT(run.go_on().err, has("held for review: .envrc"));
  CHECK(read("file") + read("new") + read(".envrc") == "two\ntwo\n");
  CHECK_FALSE(exists(old));
  CHECK(jail({"apply", "--yes"}));
  CHECK(read(".envrc") == "a\n");
}

TEST_CASE_METHOD(Unmonitored, "a run with no project and no monitor writes to its --write folder") {
  const std::string other = mkdir("~/other");
  project = home;
  CHECK(jail_sh("cd " + other + "; echo a | tee plain > .envrc",
                options + Strings{"--write", other}));
  CHECK(prepare("ls -A other") == "plain\n");
  CHECK(jail({"undo", "--yes"}));
  CHECK(prepare("ls -A other").empty());
}

TEST_CASE_METHOD(Unmonitored, "an unmonitored run does not replace a live process's pid file") {
  write("server.pid", std::to_string(::getpid()) + "\n");
  CHECK_THAT(jail_sh("echo 99999 > server.pid", options).err,
             has("nothing was applied: server.pid"));
  CHECK(read("server.pid") == std::to_string(::getpid()) + "\n");
}

TEST_CASE("audit.programs = false lets a program inside have its own listener") {
  const RepoScene s;
  const Strings python = {"/usr/bin/python3", "-c", kTakeListener};
  const Strings free = {"-p", s.write("~/p.toml", "audit.programs = false")};
  CHECK(s.host(python).out == "True\n");
  CHECK(s.jail(python).out == "False\n");
  CHECK(s.jail(free + python).out == "True\n");
  CHECK(s.jail(free + Strings{"--draft"} + python).out == "True\n");
  CHECK(s.jail_sh("echo two > file; echo a > .envrc", free));
  CHECK(s.read("file") + s.read(".envrc") == "two\n");
}

TEST_CASE("a jail inside a jail starts nothing, at either level") {
  const RepoScene s;
  const Result inner =
      s.jail({"--", kJail, "--isolation", GENERATE("full", "landlock"), "touch", "ran"});
  CHECK(inner.code == 125);
  CHECK_THAT(inner.err, has("already inside a jail"));
  CHECK_FALSE(s.exists("ran"));
}

}  // namespace jail::test::THIS_FILE
