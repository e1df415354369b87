#include "support/catch.h"
#include "support/sessions.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

Strings with(const Scene& s, const std::string& profile) {
  return {"-p", s.write("~/services.toml", profile)};
}

std::string log_of(const Scene& s, const std::string& service) {
  return s.jail({"log", "--service", service}).out;
}

}  // namespace

TEST_CASE("the command starts once a service listens, and the service ends politely with it") {
  const Scene s;
  s.write("page", "served");
  const Strings options = with(s, R"(
      [[service]]
      name = "web"
      command = ["sh", "-c", "trap 'echo bye; exit' TERM; sleep 0.2; python3 -m http.server -b 127.0.0.1 8000 & wait"]
      port = 8000)");
  const Result result = s.jail(options + Strings{"curl", "-s", "http://localhost:8000/page"});
  CHECK(result.out == "served");
  CHECK(result.err.empty());
  CHECK_THAT(log_of(s, "web"), has("GET /page") && has("bye"));
  CHECK(processes_with("http.server").empty());
  CHECK_THAT(s.jail({"log", "--service", "db"}).err, has("it has: web"));
  CHECK_THAT(s.jail(Strings{"explain"} + options + Strings{"true"}).out, has("web: sh -c"));
}

TEST_CASE("services restart by their policy, with back-off") {
  const Scene s;
  const Sessions sessions(s);
  sessions.start("dev", with(s, R"(service = [
      { name = "flaky", command = ["sh", "-c", "echo x >> tries; test $(wc -l < tries) = 3"] },
      { name = "once", command = ["false"], restart = "no" },
      { name = "ever", command = ["true"], restart = "always" }])") +
                            Strings{"sleep", "infinity"});
  nlohmann::json services;
  CHECK(eventually([&] {
    services = sessions.entry("dev")["services"];
    return services[0]["state"] == "ended" && services[1]["state"] == "failed" &&
           services[2]["restarts"] >= 2;
  }));
  CHECK(services[0]["restarts"] == 2);

  CHECK(services[1]["restarts"] == 0);
  CHECK_THAT(log_of(s, "flaky"), has("status 1; again in 100ms") && has("again in 200ms"));
}

TEST_CASE("a service is not restarted while another one takes its time to end") {
  const Scene s;
  Process run(
      s.jailed(with(s, R"(service = [
      { name = "quick", command = ["sh", "-c", "echo up >> starts; exec sleep 600"] },
      { name = "slow", command = ["sh", "-c", "trap '' TERM; touch ready; until [ -e over ]; do sleep 0.05; done"] }])") +
               Strings{"sh", "-c", "until [ -e ready -a -s starts ]; do sleep 0.05; done"}));
  CHECK(eventually([&] { return log_of(s, "quick").find("is stopping") != std::string::npos; }));
  s.write("over", "");
  CHECK(run.finish());
  CHECK(s.read("starts") == "up\n");
}

TEST_CASE("a service that never listens, or is written wrongly, stops the launch") {
  const Scene s;
  for (const auto& [entry, said] : std::vector<std::pair<std::string, std::string>>{
           {R"(command = ["sleep", "600"], port = 81, ready_timeout = "100ms")", "within 100ms"},
           {R"(command = ["sh", "-c", "echo no database; exit 1"], port = 81, restart = "no")",
            "no database"},
           {R"(command = ["no-such-program"], port = 81)", "command not found"},
           {R"(command = "npm run dev")", "list of words"},
           {R"(command = ["true"], restart = "often")", "on-failure"},
           {R"(command = ["true"], prot = 80)", "port"},
           {R"(command = ["true"], profile = "./x.toml")", "by its name"},
       }) {
    const Result result =
        s.jail(with(s, "service = [{ name = 'db', " + entry + " }]") + Strings{"touch", "ran"});
    CHECK(result.code == 125);
    CHECK_THAT(result.err, has(said));
    CHECK_FALSE(s.exists("ran"));
  }
  s.write(".jail.toml", "service = [{ name = 'db', command = ['no-such-program'], port = 81 }]");
  CHECK_THAT(s.jail({"true"}).err, has("not trusted") && !has("listen"));
}

TEST_CASE(
    "a service's own variables are out of the command's reach, and so is the project of its") {
  Scene s;
  const Sessions sessions(s);
  s.env["DB_PASSWORD"] = "from-the-host";
  s.write("source", "project-text");
  const std::string access = GENERATE("none", "read");
  sessions.start("dev", with(s, sys::format(R"(
      env.pass = ["DB_*"]
      [[service]]
      name = "db"
      command = ["sh", "-c", "echo $DB_PASSWORD $DB_KEY; cat {}; cd /tmp; echo rows > data; exec python3 -m http.server -b 127.0.0.1 5432"]
      port = 5432
      pass = ["DB_PASSWORD"]
      env = {{ DB_KEY = "from-the-profile" }}
      project = "{}")",
                                            s.path("source"), access)) +
                            Strings{"sleep", "infinity"});
  CHECK(sessions.sh("dev", "curl -s http://localhost:5432/data").out == "rows\n");
  CHECK_FALSE(s.host({"curl", "-s", "http://localhost:5432/data"}));
  CHECK_THAT(sessions.sh("dev", "env; cat /proc/*/environ /proc/*/cmdline /tmp/data").out,
             has("JAIL_SESSION") && !has("from-the") && !has("rows"));
  CHECK_THAT(log_of(s, "db"), has("from-the-host from-the-profile"));
  CHECK((log_of(s, "db").find("project-text") != std::string::npos) == (access == "read"));
  Process follower(s.jailed({"log", "dev", "--service", "db", "--follow"}));
  CHECK_THAT(s.jail({"log", "dev", "--json"}).out,
             has(R"("event":"service")") && has(R"("event":"enter")") && !has("from-the"));
  CHECK(s.jail({"stop", "dev"}));
  CHECK_THAT(follower.finish().out, has("GET /data"));
  CHECK(processes_with("http.server").empty());
}

TEST_CASE("a service with variables of its own does not run what the command can write") {
  const Scene s;
  const std::string program = s.write("server", "#!/bin/sh\ntrue", 0755);
  const std::string entry =
      sys::format("service = [{{ name = 'db', command = ['{}'], env.KEY = 'x'", program);
  CHECK_THAT(s.jail(with(s, entry + " }]") + Strings{"true"}).err,
             has("a jailed command could change"));
  CHECK(s.jail(with(s, entry + ", project = 'read' }]") + Strings{"true"}));
}

TEST_CASE("a service in its own jail has the session's restrictions, and none of its grants") {
  Scene s;
  const Sessions sessions(s);
  s.env.insert({{"DB_ONE", "first-secret"}, {"DB_TWO", "second-secret"}});
  s.write("private", "hidden-text");
  s.write("open", "open-text");
  s.write("~/.config/jail/config.toml", "env.pass = ['DB_*']");
  REQUIRE(s.jail({"allow", "--save", "saved.test"}));
  const Strings options = with(s, R"(service = [
      { name = "one", command = ["true"], pass = ["DB_ONE"] },
      { name = "two", pass = ["DB_TWO"], project = "write", command = ["sh", "-c", "env; cat open private; touch made; curl -s saved.test denied.test; echo over"] }])");
  const std::string id =
      sessions.start("dev", options + Strings{"--read-only", "--hide", "private", "--deny",
                                              "denied.test", "sleep", "infinity"});
  REQUIRE(eventually([&] { return sessions.entry("dev")["services"][1]["state"] == "ended"; }));
  CHECK_THAT(log_of(s, "two"), has("second-secret") && !has("first-secret") && has("open-text") &&
                                   !has("hidden-text") && has("blocked saved.test") &&
                                   has("it is denied"));
  CHECK_FALSE(s.exists("made"));
  CHECK(s.jail({"enter", "dev"}));
  CHECK_THAT(s.jail({"log", "--path"}).out, has(id));
  CHECK_THAT(s.jail({"log", "--json"}).out, has(R"("event":"enter","argv":["/bin/sh"])") &&
                                                has(R"(over"],"session":")") && !has("unreadable"));
  CHECK_THAT(s.jail(options + Strings{"--draft", "true"}).err, has("not the draft"));
}

TEST_CASE("a service's program is checked again at each restart") {
  const Scene s;
  const Sessions sessions(s);
  const std::string program = s.write("~/tools/server", "#!/bin/sh\nexit 1", 0755);
  // It fails too: the host may swap it in just after a check, and then the next one has to come.
  s.write("planted", "#!/bin/sh\nexit 1", 0755);
  sessions.start(
      "dev", with(s, sys::format("service = [{{ name = 'db', command = ['{}'], env.KEY = 'x' }}]",
                                 program)) +
                 Strings{"sleep", "infinity"});
  REQUIRE(eventually([&] { return log_of(s, "db").find("status 1;") != std::string::npos; }));
  s.prepare("ln -sf $PWD/planted ~/tools/server");
  eventually(
      [&] { return log_of(s, "db").find("a jailed command could change") != std::string::npos; });
  CHECK_THAT(log_of(s, "db"), has("a jailed command could change"));
}

}  // namespace jail::test::THIS_FILE
