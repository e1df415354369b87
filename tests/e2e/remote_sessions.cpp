// A run with --on as a session at home: its streams, its terminal and a connection that drops.
#include "support/catch.h"
#include "support/far_machine.h"
#include "support/org_policy.h"
#include "support/pty.h"
#include "support/questions.h"
#include "support/sessions.h"

namespace jail::test::THIS_FILE {
namespace {

struct SessionLab : Scene {
  SessionLab() { prepare("git init -q"); }
  static Strings script(const std::string& text, const Strings& options = {}) {
    return FarMachine::on() + options + Strings{"sh", "-c", text};
  }
  bool becomes(const std::string& name, const std::string& state) const {
    return eventually([&] { return sessions.entry(name)["state"] == state; });
  }

  FarMachine far{*this};
  Sessions sessions{*this};
};

TEST_CASE_METHOD(SessionLab,
                 "remote: streams and signals pass exactly, also over a lost connection") {
  const std::string bytes = prepare("head -c 3000000 /dev/urandom");
  const Result copied = jail(script("cat; echo apart >&2"), bytes);
  CHECK((copied.out == bytes));
  CHECK(copied.err == "apart\n");

  Process running(jailed(
      script("echo one; read a; echo $a; echo $a >file; read b; exec sleep 99", {"--name", "n"})));
  CHECK(running.read_line() == "one");
  far.cut();
  CHECK(becomes("n", "disconnected"));
  running.write("two\n");
  far.mend();
  CHECK(running.read_line() == "two");
  running.write("three\n");
  CHECK(eventually([&] { return jail({"log", "n"}).out.find("sleep 99\n") != std::string::npos; }));
  running.signal(SIGTERM);
  const Result result = running.finish();
  CHECK(result.signal == SIGTERM);
  CHECK(result.out.empty());
  CHECK_THAT(jail({"changes", "n", "--patch"}).out, has("+two"));
  CHECK(jail({"log", "n", "--verify"}));
}

TEST_CASE_METHOD(SessionLab, "remote: the terminal works, and outlasts a lost connection") {
  Pty terminal(jailed(script("stty size; read a; echo got $a; read b; stty size; exit 4")), 30,
               100);
  terminal.expect("30 100");
  far.cut();
  terminal.expect("is lost");
  far.mend();
  terminal.expect("30 100");
  terminal.type("keys\r");
  terminal.expect("got keys");
  terminal.type("\034");
  CHECK_THAT(terminal.finish().out, has("detached"));

  Pty again(jailed({"attach"}), 20, 90);
  again.expect("got keys");
  again.type("\r");
  again.expect("20 90");
  CHECK(again.finish().code == 4);
}

TEST_CASE_METHOD(SessionLab,
                 "remote: a detached session has its log, ports and questions at home") {
  const HostsEntry name("127.0.0.1", "asked.test");
  write("page", "served from there\n");
  const std::string id = sessions.start(
      "n",
      script(
          "/usr/bin/python3 -u -m http.server 8000 & read a; curl -s asked.test; echo done; wait",
          {"--ask", "--publish", "8001:8000"}));
  sessions.await("n", "Serving");
  CHECK(sessions.entry("n")["on"] == "ssh://far");
  CHECK(sessions.entry("n")["project"] == project);
  CHECK(host_sh("curl -s localhost:8001/page").out == "served from there\n");
  CHECK(jail({"publish", "n", "8002:8000"}));
  CHECK(host_sh("curl -s localhost:8002/page").out == "served from there\n");
  CHECK_FALSE(run(far.there(command({"curl", "-s", "localhost:8002/page"}))));
  CHECK(jail({"publish", "n", "8002:8000", "--remove"}));
  CHECK_FALSE(host_sh("curl -s localhost:8002/page"));

  CHECK(jail({"send", "n", "go", "--enter"}));
  const nlohmann::json question = answer_next(*this, {"no"});
  CHECK(question["session"] == id);
  CHECK_THAT(question.dump(), has("asked.test") && has("asked on ssh://far"));
  sessions.await("n", "done");
  CHECK_THAT(jail({"enter", "n", "--", "true"}).err, has("runs on ssh://far"));
  CHECK(jail({"stop", "n", "--grace", "0"}));
  CHECK_THAT(jail({"log", "n"}).out, has("asked.test") && has("8002:8000"));
  CHECK_THAT(sessions.screen("n"), has("Serving"));
}

TEST_CASE_METHOD(SessionLab, "remote: the result waits there when the process at home is killed") {
  sessions.start("n", script("echo up; read a; sleep 1; echo $a >file; exit 5"));
  sessions.await("n", "up");
  const pid_t stand_in = sessions.entry("n")["pid"];
  CHECK(jail({"send", "n", "late", "--enter"}));
  ::kill(stand_in, SIGKILL);
  CHECK(eventually(
      [&] { return static_cast<bool>(host_sh("ls " + far.state() + "/runs/*.ended")); }));
  CHECK_THAT(jail({"send", "n", "x"}).err, has("jail reconnect n"));
  CHECK(jail({"reconnect"}));
  CHECK(jail({"wait", "n"}).code == 5);
  CHECK(jail({"apply", "n", "--yes"}));
  CHECK(read("file") == "late\n");
  CHECK(jail({"log", "n", "--verify"}));
  CHECK_THAT(jail({"reconnect"}).err, has("no run of this project waits"));
}

TEST_CASE_METHOD(SessionLab, "remote: the other machine cannot use the clipboard at home") {
  const auto shown = [&](const Strings& options) {
    Pty terminal(command(Strings{"sh", "-c", "\"$@\" </dev/null", "sh", kJail} +
                         script("echo up; exec sleep 99", options + Strings{"--name", "n"})));
    terminal.expect("up");
    // As a machine would that runs no honest jail.
    prepare(sys::format(R"(for f in {}/runs/*/out; do printf '\033]52;c;aGk=\007end' >>$f; done)",
                        far.state()));
    std::string text = terminal.expect("end");
    CHECK(jail({"stop", "n", "--grace", "0"}));
    return text;
  };
  CHECK_THAT(shown({"--clipboard"}), has("]52;"));
  CHECK_THAT(shown({}), !has("]52;"));
}

TEST_CASE_METHOD(SessionLab, "remote: the user's profiles apply there, under both ceilings") {
  write("~/.config/jail/profiles/mine.toml", "extends = ['./part.toml']\n");
  write("~/.config/jail/profiles/part.toml",
        "env.set.FROM_PROFILE = 'yes'\nhome.show = ['~/shown']\n");
  write("~/shown/file", "shown\n");
  env["PASSED"] = "passed";
  env["KEPT"] = "kept";
  CHECK(jail(script("echo $FROM_PROFILE $PASSED $KEPT; cat ~/shown/file",
                    {"-p", "mine", "--env", "PASSED"}))
            .out == "yes passed\nshown\n");
  {
    const OrgPolicy none("[ceiling]\nnetwork.allow = ['a.test']\n");
    const Result refused = jail(script("true"));
    CHECK(refused.code == 125);
    CHECK_THAT(refused.err, has("remote.on") && has("beyond your organisation's policy"));

    OrgPolicy::write("policy.toml",
                     "[ceiling]\nremote.on = ['ssh://f*', 'ssh://192.0.2.2']\n"
                     "network.allow = ['both.test', 'home.test']\n");
    far.set_policy("[ceiling]\nnetwork.allow = ['both.test', 'far.test']\n");
    CHECK_THAT(jail({"--on", "ssh://other", "true"}).err, has("the policy allows ssh://f*"));
    CHECK_THAT(jail(script("true", {"--allow", "home.test"})).err,
               has("beyond your organisation's policy"));
    sessions.start("n", script("echo up; exec sleep 99"));
    CHECK(jail({"allow", "--session", "n", "both.test"}));
    CHECK_THAT(jail({"allow", "--session", "n", "far.test"}).err,
               has("beyond") && has("/@home/etc/jail"));
    CHECK_THAT(jail({"allow", "--session", "n", "home.test"}).err, has("beyond") && !has("/@home"));
    CHECK_THAT(jail({"publish", "n", "8000"}).err, has("beyond"));
  }
}

}  // namespace
}  // namespace jail::test::THIS_FILE
