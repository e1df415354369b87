// Questions that are answered from outside the session's own terminal.
#include "support/catch.h"
#include "support/forge_lab.h"
#include "support/net_lab.h"
#include "support/org_policy.h"
#include "support/pty.h"
#include "support/questions.h"
#include "support/sessions.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

using network::NetLab;
using network::shell;

constexpr const char* kFetch = "f() { curl -sf -o /dev/null \"$@\"; echo \"status-$?.\"; }; ";
constexpr const char* kPatient = "network = { ask_timeout = '1h', allow_private = ['*.test'] }\n";
constexpr const char* kGated = "host_command = [{ name = 'hi', command = ['echo', 'outside'] }]\n";
const Strings kHostRun = {"--", "jail", "host-run", "hi"};

Strings profile(const Scene& s, const std::string& text) {
  return {"-p", s.write("~/asking.toml", text)};
}

Strings patient(const Scene& s, const std::string& more = "") {
  return profile(s, kPatient + more);
}

}  // namespace

TEST_CASE("questions: a detached run's hosts are answered from outside, and never from inside") {
  const NetLab s;
  const Sessions sessions(s);
  CHECK(s.jail({"questions", "--json"}).out == "[]\n");
  const std::string id = sessions.start(
      "job",
      patient(s) + Strings{"--ask"} +
          shell(kFetch + std::string("f a.test; f a.test; f b.test; f sub.a.test; f aa.test; "
                                     "f sub.b.test; echo end; read x")));
  const nlohmann::json first = next_question(s);
  const std::string question = first["id"];
  CHECK(first["session"] == id);
  CHECK(first["kind"] == "host");
  CHECK(first["always"] == true);
  CHECK_THAT(s.jail({"questions"}).out,
             has(question + "  let sh connect to a.test:80?") && has("session job in "));

  CHECK_THAT(sessions.sh("job", "jail answer " + question + " yes").err, has("from inside"));
  CHECK_THAT(s.jail_sh("jail questions").err, has("from inside"));
  const std::string socket = sessions.entry("job")["socket"];
  CHECK(s.host({"test", "-S", socket}));
  CHECK_FALSE(sessions.sh("job", "test -S " + socket));
  CHECK_THAT(s.jail({"answer", question, "maybe"}).err, has("yes or no"));
  CHECK(next_question(s)["id"] == question);

  answer_next(s, {"yes"});
  CHECK_THAT(s.jail({"answer", question, "yes"}).err, has("no question " + question));
  CHECK(answer_next(s, {"no"})["text"] == first["text"]);
  answer_next(s, {"yes", "--always"});
  next_question(s);
  CHECK(s.jail({"allow", "sub.a.test"}));
  answer_next(s, {"no", "--always"});
  sessions.await("job", "end");
  CHECK_THAT(sessions.screen("job"),
             has("status-0.\nstatus-22.\nstatus-0.\nstatus-0.\nstatus-22.\nstatus-22.\n"));
  CHECK(s.inside("allow_private = ['*.test']", {"curl", "-sf", "b.test"}));
  CHECK_FALSE(s.inside("allow_private = ['*.test']", {"curl", "-sf", "a.test"}));

  const std::string log = s.jail({"log", "job", "--json"}).out;
  const std::string about =
      sys::format(R"("id":"{}","kind":"host","subject":"a.test:80")", question);
  CHECK_THAT(log, has(R"("event":"question",)" + about) &&
                      has(about + R"(,"allowed":true,"choice":"Yes, once","by":"socket")"));
  CHECK(network::count(log, R"("event":"question")") == 5);
  CHECK(network::count(log, R"("event":"answer")") == 5);
}

TEST_CASE("questions: without a terminal a rule's question waits, and an unlisted host does not") {
  NetLab s;
  const Strings options = patient(s, kGated);
  const Result host = s.jail(options + Strings{"curl", "-sf", "a.test"});
  CHECK(host.code == 22);
  CHECK_THAT(host.err, has("blocked a.test") && !has("waiting"));

  Process gated(s.jailed(options + kHostRun));
  const std::string id = next_question(s)["id"];
  gated.await_error_text("jail answer " + id + " yes|no");
  CHECK_THAT(s.jail({"answer", id, "yes", "--always"}).err, has("without --always"));
  CHECK(answer_next(s, {"yes"})["kind"] == "host_command");
  CHECK(gated.finish().out == "outside\n");

  CHECK_THAT(s.jail(options + Strings{"--no-ask"} + kHostRun).err, has("does not ask"));
  s.env["CI"] = "true";
  CHECK_THAT(s.jail(options + kHostRun).err, has("does not ask"));
  Process asked(s.jailed(options + Strings{"--ask", "curl", "-sf", "a.test"}));
  answer_next(s, {"yes"});
  CHECK(asked.finish());
}

TEST_CASE("questions: a request that a rule holds is answered from outside") {
  const NetLab s;
  Process run(s.jailed(
      profile(s,
              "[network]\nallow = ['a.test']\nallow_private = ['a.test']\nask_timeout = '1h'\n"
              "[[network.rule]]\nhost = 'a.test'\napprove = 'ask'\n") +
      shell(kFetch + std::string("f a.test/refused; f a.test/"))));
  CHECK_THAT(answer_next(s, {"no"})["details"].dump(), has("GET http://a.test/refused"));
  CHECK(answer_next(s, {"yes"})["kind"] == "request");
  CHECK(run.finish().out == "status-22.\nstatus-0.\n");
  CHECK_THAT(s.seen(), has("GET") && !has("refused"));
}

TEST_CASE("questions: a push that a rule holds is answered from outside") {
  const ForgeLab s;
  Process push(s.jailed(s.with(std::string(kAgentBranches) + "approve = 'ask'") +
                        Strings{"git", "push", "origin", "main:agent/x"}));
  CHECK_THAT(next_question(s)["details"].dump(), has("refs/heads/agent/x"));
  CHECK(s.tip("agent/x") == "2");
  answer_next(s, {"yes"});
  CHECK(push.finish());
  CHECK(s.tip("agent/x") == "4");
}

TEST_CASE("questions: an answer from another terminal takes the question off the screen") {
  const NetLab s;
  Pty pty(s.jailed(patient(s) + shell(kFetch + std::string("f a.test; f b.test"))));
  pty.expect("connect to a.test");
  answer_next(s, {"yes"});
  pty.expect("\033[?1049l");
  pty.expect("status-0.");
  pty.expect("then Enter: ");
  pty.type("4\r");
  CHECK_THAT(pty.finish().out, has("status-22."));
  CHECK_THAT(s.jail({"log", "--json"}).out,
             has(R"("allowed":false,"choice":"No","by":"terminal")"));
}

TEST_CASE("questions: the control socket announces each question and its answer") {
  const Scene s;
  const Sessions sessions(s);
  sessions.start("job", patient(s, kGated) + shell("jail host-run hi; jail host-run hi; read x"));
  const std::string first = next_question(s)["id"];
  const std::string socket = sessions.entry("job")["socket"];
  Control watcher(socket);
  Control control(socket);
  CHECK(watcher.call("watch_questions").contains("result"));
  CHECK(watcher.read()["params"]["id"] == first);
  const auto answer = [&](const char* word) {
    return control.call("answer", sys::format(R"({{"id":"{}","answer":"{}"}})", first, word));
  };
  CHECK(answer("y")["error"]["code"] == -32602);
  CHECK(answer("yes")["result"]["choice"] == "Yes, once");
  CHECK(answer("yes")["error"]["code"] == 1);
  const nlohmann::json answered = watcher.read();
  CHECK(answered["method"] == "answered");
  CHECK(answered["params"] == nlohmann::json{{"id", first}, {"allowed", true}, {"by", "socket"}});
  const nlohmann::json second = watcher.read();
  CHECK(second["method"] == "question");
  CHECK(second["params"]["text"] == "run hi outside the jail?");
  CHECK(control.call("questions")["result"]["questions"][0]["id"] == second["params"]["id"]);
  s.jail({"stop", "job"});
  CHECK_THAT(s.jail({"log", "job", "--json"}).out, has(R"("by":"withdrawn")"));
}

TEST_CASE("questions: no answer in time is a no, and an untrusted project can only shorten that") {
  const Scene s;
  s.write("~/.config/jail/config.toml", kGated + std::string("network.ask_timeout = '1h'"));
  s.write(".jail.toml", "network.ask_timeout = '100ms'");
  const Result late = s.jail(kHostRun);
  CHECK(late.code == 125);
  CHECK_THAT(late.err, has("did not get it"));
  CHECK_THAT(s.jail({"log", "--json"}).out, has(R"("allowed":false,"choice":"No","by":"timeout")"));

  for (const std::string longer : {"'2h'", "'none'"}) {
    s.write(".jail.toml", "network.ask_timeout = " + longer);
    Process run(s.jailed(kHostRun));
    const nlohmann::json question = answer_next(s, {"no"});
    CHECK(question["timeout_ms"].get<int64_t>() <= 3'600'000);
    CHECK_THAT(run.finish().err, has("jail trust"));
  }

  s.prepare("rm .jail.toml ~/.config/jail/config.toml");
  const OrgPolicy org("[ceiling]\nnetwork.allow = ['a.test']");
  CHECK(s.jail(profile(s, "network.ask_timeout = '1h'") + Strings{"true"}));
}

TEST_CASE("questions: a waiting question shows a desktop notification") {
  Scene s;
  const std::string bus = "unix:path=" + s.path("~/bus");
  Process daemon(
      s.command({"dbus-daemon", "--session", "--nofork", "--print-address", "--address=" + bus}));
  daemon.read_line();
  s.env["DBUS_SESSION_BUS_ADDRESS"] = bus;
  const Process desktop(s.command({"/usr/bin/python3", "-m", "dbusmock", "--session", "--template",
                                   "notification_daemon", "--logfile", s.path("~/shown")}));
  REQUIRE(eventually([&] { return static_cast<bool>(s.host({"notify-send", "ready"})); }));

  // The project's own notify-send is on PATH, and must not be what runs.
  s.write("bin/notify-send", "#!/bin/sh\ntouch ~/planted", 0755);
  const Strings command = patient(s, kGated) + kHostRun;
  Process run(s.jailed(command));
  CHECK(eventually([&] { return s.read("~/shown").find("jail questions") != std::string::npos; }));
  CHECK_THAT(s.read("~/shown"), has("jail: run hi outside the jail?"));
  answer_next(s, {"no"});
  run.finish();

  s.env["PATH"] = s.path("bin") + ":" + s.env["PATH"];
  Process again(s.jailed(command));
  answer_next(s, {"yes"});
  CHECK(again.finish().out == "outside\n");
  CHECK_FALSE(s.exists("~/planted"));
  s.host_sh("notify-send");
  CHECK(s.exists("~/planted"));
}

}  // namespace jail::test::THIS_FILE
