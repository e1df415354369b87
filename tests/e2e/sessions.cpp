#include "support/sessions.h"

#include <csignal>

#include "support/catch.h"
#include "support/pty.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

const Strings kIdle = {"sleep", "infinity"};

}  // namespace

TEST_CASE("a detached session outlives its terminal, and its status outlives it") {
  const Scene s;
  const Sessions sessions(s);
  Pty pty(s.command(
      {"sh", "-c",
       sys::format("{} -d --name job sh -c 'read x; echo got $x; exit 7'; sleep 600", kJail)}));
  pty.expect("jail attach job");
  pty.hang_up();
  CHECK(pty.finish().signal == SIGHUP);
  CHECK(sessions.entry("job")["state"] == "running");
  CHECK(s.jail({"wait", "job", "--timeout", "50ms"}).code == 124);
  CHECK(s.jail({"send", "job", "$(it)", "--enter"}));
  CHECK(s.jail({"wait", "job"}).code == 7);
  CHECK(s.jail({"wait"}).code == 7);
  CHECK(sessions.screen("job") == "$(it)\ngot $(it)\n");
  CHECK(s.jail({"sessions"}).out.empty());
  CHECK_THAT(s.jail({"sessions", "--all"}).out, has("ended (7)"));
}

TEST_CASE("-d returns with the command's failure, and keeps none of the caller's descriptors") {
  const Scene s;
  const Sessions sessions(s);
  const Result missing = s.jail({"-d", "no-such-program"});
  CHECK(missing.code == 127);
  CHECK_THAT(missing.err, has("command not found"));
  CHECK(missing.out.empty());
  CHECK(s.jail({"-d", "--read", "missing", "true"}).code == 125);
  CHECK(s.jail({"-d", "false"}));
  const Result piped = s.host_sh(sys::format("{} -d sleep infinity 7>&1 | cat", kJail));
  CHECK(sessions.entry(std::string(sys::trim(piped.out)))["state"] == "running");
}

TEST_CASE("a detached run is guarded and reported on like any other") {
  const Scene s;
  const Sessions sessions(s);
  s.prepare("git init -q");
  sessions.start("job", {"--report", "report.json", "sh", "-c",
                         "echo planted > .envrc; curl -s http://unlisted.test/"});
  const Result end = s.jail({"wait", "job"});
  CHECK_THAT(end.err, has("held for review: .envrc") && has("blocked unlisted.test"));
  CHECK_FALSE(s.exists(".envrc"));
  CHECK_THAT(s.read("report.json"), has(".envrc"));
}

TEST_CASE("sessions lists what each one is and does") {
  const Scene s;
  const Sessions sessions(s);
  const std::string id =
      sessions.start("web", {"--publish", "18301:80", "python3", "-c",
                             "import time; x = b'x' * (40 << 20); print('full'); time.sleep(600)"});
  sessions.await("web", "^full$");
  sessions.sh("web", "curl -s http://unlisted.test/");
  const auto entry = sessions.entry("web");
  CHECK(entry["id"] == id);
  CHECK(entry["project"] == s.project);
  CHECK(entry["command"][0] == "python3");
  CHECK(entry["memory"] > 40 << 20);
  CHECK(entry["ports"][0]["host_port"] == 18301);
  CHECK(entry["refusals"][0]["target"] == "unlisted.test:80");
  CHECK_THAT(s.jail({"sessions"}).out, has(id) && has("web") && has("running") && has("18301:80") &&
                                           has("~/src/app") && has("python3 -c"));
}

TEST_CASE("a long command is shortened between its characters") {
  const Scene s;
  std::string word = "abc";
  for (int i = 0; i < 40; ++i) word += "語";
  const Sessions sessions(s);
  sessions.start("wide", {"echo", word});
  CHECK_THAT(s.jail({"sessions", "--all"}).out, has("語...") && !has("\\x"));
  CHECK_THAT(s.jail({"log", "--list"}).out, has("語\n") && !has("\\x"));
  CHECK_THAT(s.jail({"log", "--html", "-"}).out, has("語&hellip;"));
}

TEST_CASE("a plain run is a session while it lasts, and leaves no record") {
  const Scene s;
  const Sessions sessions(s);
  CHECK(s.jail({"true"}));
  CHECK(s.jail({"sessions", "--all"}).out.empty());
  Process plain(s.jailed({"sh", "-c", "echo $JAIL_SESSION; cat; exit 3"}));
  const std::string id = plain.read_line();
  CHECK(sessions.entry(id)["detached"] == false);
  CHECK_THAT(s.jail({"capture", id}).err, has("no terminal"));
  plain.finish();
  CHECK(s.jail({"wait", id}).code == 3);
}

TEST_CASE("an unknown, ambiguous, taken or malformed name is a clear error") {
  const Scene s;
  const Sessions sessions(s);
  const auto fails = [&](const Strings& words) {
    const Result result = s.jail(words);
    CHECK(result.code == 125);
    return result.err;
  };
  CHECK_THAT(fails({"stop"}), has("this project has no session"));
  const std::string id = sessions.start("backend", kIdle);
  CHECK_THAT(fails({"enter", "backedn", "--", "true"}),
             has("no session called") && has("did you mean backend?"));
  CHECK_THAT(fails({"stop", "../backend"}), has("no session called"));
  CHECK_THAT(fails({"-d", "--name", "backend", "touch", "ran"}), has("backend is running"));
  CHECK_THAT(fails({"--name", "backend", "touch", "ran"}), has("backend is running"));
  CHECK_THAT(fails({"--name", "a/b", "touch", "ran"}), has("cannot be a session's name"));
  CHECK_THAT(fails({"signal", "backend", "NOPE"}), has("no signal called"));
  CHECK_FALSE(s.exists("ran"));

  s.prepare(sys::format("cd ~/.local/state/jail/sessions; cp {} {}", id,
                        id.substr(0, 11) + (id[11] == '0' ? "1" : "0")));
  CHECK_THAT(fails({"pause", id.substr(0, 6)}), has("could be any of") && has(id));
  CHECK(s.jail({"stop", id}));
  CHECK_THAT(fails({"enter", "backend", "--", "true"}), has("has ended"));
  CHECK(sessions.start("backend", kIdle) != id);
}

TEST_CASE("a killed supervisor shows as dead and blocks nothing, and its pid is not signalled") {
  const Scene s;
  const Sessions sessions(s);
  const std::string id = sessions.start("job", {"sleep", "86401"});
  const pid_t pid = sessions.entry("job")["pid"];
  ::kill(pid, SIGKILL);
  CHECK(eventually(
      [&] { return sessions.entry("job")["state"] == "dead" && processes_with("86401").empty(); }));

  // The next process in the tests' own pid namespace gets the same number, once no process is left
  // in the session or the group that has it.
  std::optional<Process> heir;
  REQUIRE(eventually([&] {
    {
      const AsRoot powers;
      sys::write_file("/proc/sys/kernel/ns_last_pid", std::to_string(pid - 1));
    }
    return heir.emplace(s.command({"cat"})).pid() == pid;
  }));
  CHECK_THAT(s.jail({"signal", "job", "KILL"}).err, has("is dead"));
  CHECK_THAT(s.jail({"wait", "job"}).err, has("was killed"));
  CHECK(s.jail({"stop", "job"}));
  CHECK(heir->finish("alive").out == "alive");
  CHECK(sessions.start("job", kIdle) != id);
}

TEST_CASE("stop asks the whole tree, waits for it, and then kills it") {
  const Scene s;
  const Sessions sessions(s);
  sessions.start("job", kIdle);
  Process polite(s.jailed(
      {"enter", "job", "--", "sh", "-c",
       "trap 'sleep 0.2; echo tidy > left; exit 5' TERM; echo up; while :; do sleep 0.05; done"}));
  polite.read_line();
  CHECK(s.jail({"stop", "job", "--grace", "50s"}));
  CHECK(s.read("left") == "tidy\n");
  CHECK(polite.finish().code == 5);
  CHECK(s.jail({"wait", "job"}).code == 128 + SIGTERM);

  sessions.start("deaf", {"sh", "-c", "trap '' TERM; setsid sleep 86402 & echo up; wait"});
  sessions.await("deaf", "up");
  CHECK(s.jail({"stop", "deaf", "--grace", "100ms"}));
  CHECK(processes_with("86402").empty());
  CHECK(s.jail({"wait", "deaf"}).code == 128 + SIGKILL);
}

TEST_CASE("pause freezes every process, and no shell inside sees it") {
  const Scene s;
  const Sessions sessions(s);
  sessions.start("job", {"bash", "--norc"});
  s.jail({"send", "job", "(exec -a ticking-job cat); echo status-$?", "--enter"});
  REQUIRE(eventually([] { return !processes_with("ticking-job").empty(); }));
  const pid_t job = processes_with("ticking-job").front();
  CHECK(s.jail({"pause", "job"}));
  CHECK(state_of(job) == 'T');
  CHECK(sessions.entry("job")["state"] == "paused");
  CHECK_THAT(sessions.sh("job", "true").err, has("jail resume job"));
  CHECK(s.jail({"resume", "job"}));
  CHECK(state_of(job) != 'T');
  s.jail({"send", "job", "--key", "C-d"});
  sessions.await("job", "status-0");
  CHECK_THAT(sessions.screen("job"), !has("Stopped"));

  sessions.start("frozen", kIdle);
  CHECK(s.jail({"pause", "frozen"}));
  CHECK(s.jail({"stop", "frozen", "--grace", "50s"}));
  CHECK(s.jail({"wait", "frozen"}).code == 128 + SIGTERM);
}

TEST_CASE("signal reaches the command, and Ctrl-Z cannot strand a detached one") {
  const Scene s;
  const Sessions sessions(s);
  sessions.start("job", {"bash", "-c",
                         "trap 'echo got-usr1' USR1; trap 'echo continued' CONT; echo up; while :; "
                         "do read -t 0.05; done"});
  sessions.await("job", "up");
  CHECK(s.jail({"signal", "job", "usr1"}));
  sessions.await("job", "got-usr1");
  s.jail({"send", "job", "--key", "C-z"});
  sessions.await("job", "continued");
  CHECK(s.jail({"signal", "job", "9"}));
  CHECK(s.jail({"wait", "job"}).code == 128 + SIGKILL);
}

TEST_CASE("a run that its shell has suspended says so, and can be stopped") {
  Scene s;
  const Sessions sessions(s);
  s.env["PS1"] = "READY>";
  Pty shell(s.command({"bash", "--norc", "-i"}));
  shell.type(sys::format("{} --name job sh -c 'echo u\"\"p; exec sleep 600'\n", kJail));
  shell.expect("up");
  shell.type("\032");
  shell.expect("Stopped");
  CHECK(sessions.entry("job")["state"] == "suspended");
  CHECK_THAT(sessions.sh("job", "true").err, has("is suspended"));
  CHECK(s.jail({"stop", "job"}));
  CHECK(s.jail({"wait", "job"}).code == 128 + SIGTERM);
}

TEST_CASE("what a suspended session refuses is not done when it is continued") {
  const Scene s;
  const Sessions sessions(s);
  sessions.start("job", kIdle);
  const pid_t pid = sessions.entry("job")["pid"];
  ::kill(pid, SIGSTOP);
  REQUIRE(eventually([&] { return state_of(pid) == 'T'; }));
  CHECK_THAT(s.jail({"allow", "early.test"}).err, has("is suspended"));
  ::kill(pid, SIGCONT);
  CHECK(s.jail({"allow", "late.test"}));
  CHECK_THAT(s.jail({"log", "job", "--json"}).out, has("late.test") && !has("early.test"));
}

TEST_CASE("a port is published on a running session, and closed again") {
  const Scene s;
  const Sessions sessions(s);
  s.write("page", "served");
  sessions.start("web", {"python3", "-m", "http.server", "-b", "127.0.0.1", "8000"});
  sessions.await("web", "Serving");
  const Strings fetch = {"curl", "-s", "http://127.0.0.1:18302/page"};
  CHECK_FALSE(s.host(fetch));
  CHECK(s.jail({"publish", "web", "18302:8000"}));
  CHECK(s.host(fetch).out == "served");
  CHECK(sessions.entry("web")["ports"].size() == 1);
  CHECK_THAT(s.jail({"publish", "web", "18303:61080"}).err, has("jail uses it inside"));
  CHECK(s.jail({"publish", "web", "18302", "--remove"}));
  CHECK_FALSE(s.host(fetch));
  CHECK(s.jail({"publish", "web", "18302", "--remove"}).code == 125);
}

TEST_CASE("clean removes what is old and unused, and unreviewed work only when told to") {
  const Scene s;
  const Sessions sessions(s);
  s.prepare("git init -q");
  const std::string id =
      sessions.start("done", {"sh", "-c", "echo planted > .envrc; echo kept > ~/note"});
  s.jail({"wait", "done"});
  sessions.start("busy", {"-p", "claude", "sh", "-c", "echo kept > ~/note; echo up; sleep 600"});
  sessions.await("busy", "up");
  CHECK(s.jail({"clean", "--yes"}).out.empty());

  const Result shown = s.jail({"clean", "--older-than", "0"});
  CHECK_THAT(shown.out, has("done") && has("log ") && has("app/default") && !has("busy") &&
                            !has("app/claude"));
  CHECK_THAT(shown.err, has("nothing was removed") && has("unreviewed"));
  CHECK(s.jail_sh("cat ~/note").out == "kept\n");

  CHECK(s.jail({"clean", "--older-than", "0", "--yes"}));
  CHECK(sessions.entry("done").is_null());
  CHECK_FALSE(s.jail_sh("cat ~/note"));
  CHECK(sessions.sh("busy", "cat ~/note").out == "kept\n");
  CHECK_THAT(s.jail({"changes", id, "--patch"}).out, has("planted"));
  CHECK_THAT(s.jail({"clean", "--older-than", "0", "--held", "--yes"}).out, has("held"));
  CHECK_THAT(s.jail({"changes", id, "--patch"}).out, !has("planted"));

  s.prepare("touch -d '40 days ago' ~/.local/state/jail/projects/*/homes/claude");
  CHECK(s.jail({"stop", "busy"}));
  CHECK(s.jail({"clean"}).out.empty());
}

}  // namespace jail::test::THIS_FILE
