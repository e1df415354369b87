#include <nlohmann/json.hpp>

#include "support/broker_lab.h"
#include "support/catch.h"
#include "support/net_lab.h"
#include "support/org_policy.h"
#include "sys/error.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

using Json = nlohmann::json;

constexpr const char* kReport = "[ceiling]\nmode = 'report'\n";

/// A script that prints the status of each request, given as curl's arguments.
std::string statuses(const Strings& requests) {
  std::string script;
  for (const auto& request : requests)
    script += "curl -sk -o /dev/null -w '%{http_code} ' " + request + "\n";
  return script + "true";
}

/// What `jail log --missing` finds in all logs, a line for each.
std::string missing(const Scene& s) {
  const Result result = s.jail({"log", "--missing", "--json"});
  REQUIRE(result);
  std::string text;
  const Json rows = Json::parse(result.out);
  for (const Json& row : rows)
    text += row["key"].get<std::string>() + " = " + row["value"].get<std::string>() + "\n";
  return text;
}

Result run_as_written(const Scene& s, const std::string& line) {
  const bool as_root = line.starts_with("sudo ");
  Command command = s.command({"sh", "-c", line.substr(as_root ? 5 : 0)});
  command.env["PATH"] = std::string(kBuildDir) + ":" + command.env["PATH"];
  if (!as_root) return run(command);
  const AsRoot root;
  command.env["HOME"] = s.mkdir("/tmp/root-home");
  command.before = [] { sys::check(::setuid(0), "become root"); };
  return run(command);
}

}  // namespace

TEST_CASE("org policy: the commands of its page lead from an empty ceiling to enforcement") {
  const Scene s;
  const OrgPolicy org("");
  const std::string chapter = s.read(sys::format("{}/docs/security-teams-and-ci.md", kSourceDir));
  const Strings page = sys::split(chapter.substr(0, chapter.find("\n## The audit log")), '\n');
  std::string fence;
  Result last;
  size_t commands = 0;
  for (size_t at = 0; at < page.size(); ++at) {
    const std::string& line = page[at];
    CAPTURE(line);
    if (line.starts_with("```")) {
      fence = line.substr(3);
    } else if (fence == "toml") {
      s.write("policy.toml", s.read("policy.toml") + line + "\n");
    } else if (fence == "console" && line.starts_with("$ ")) {
      last = run_as_written(s, line.substr(2));
      CAPTURE(last);
      CHECK(last.code == (page.at(at + 1).starts_with("jail: ") ? 125 : 0));
      ++commands;
    } else if (fence == "console") {
      CHECK_THAT(last.out + last.err, has(line));
    }
  }
  CHECK(commands > 10);
}

TEST_CASE("report mode: it refuses nothing, and the entries that it lacks are enough") {
  const BrokerLab s;
  s.write("~/odd \"name\"/note", "note ");
  const OrgPolicy org(std::string(kReport) + "limits.memory = '1G'\nprojects = ['/nowhere']");
  const Strings options = {"--read",      s.path("~/odd \"name\""),
                           "--env",       "MODE=dummy-value",
                           "--memory",    "10G",
                           "--host-port", "6379",
                           "--allow",     "a.test",
                           "-p",          s.write("~/own.toml", BrokerLab::kCredential)};
  const std::string script = "cat ~/odd*/note\n" + statuses({"https://a.test/page", "b.test"});
  CHECK(s.jail_sh(script, options).out == "note 200 403 ");
  CHECK_THAT(s.jail({"log"}).out, has("would_refuse") && has("lacks these under [ceiling]"));
  CHECK(s.jail({"--memory", "2G", "true"}));
  CHECK_THAT(missing(s), has(R"(env.set = "MODE")") && has("projects = ") && !has("dummy-value") &&
                             !has("b.test") && !has("pypi"));
  CHECK_THAT(s.jail(Strings{"explain"} + options + Strings{"true"}).out, has("would refuse"));

  OrgPolicy::write("policy.toml", "[ceiling]\n");
  CHECK(s.jail_sh(script, options).code == 125);
  OrgPolicy::write("policy.toml", "[ceiling]\n" + s.jail({"log", "--missing"}).out);
  const Result enforced = s.jail_sh(script, options);
  CAPTURE(enforced);
  CHECK(enforced.out == "note 200 403 ");
}

TEST_CASE(
    "report mode: other files stay enforced, and it neither raises nor lowers their ceiling") {
  const BrokerLab s;
  const OrgPolicy org(R"(profiles = ["acme"]
[ceiling]
network = { allow = ["a.test", "b.test"], allow_private = true })");
  OrgPolicy::write("profiles/acme.toml", "network.allow = ['a.test', 'b.test', 'sub.a.test']");
  OrgPolicy::write("policy.d/next.toml", std::string(kReport) + R"(filesystem.project = "read"
network = { allow = ["sub.a.test", "*.x.test"], deny = ["b.test"], allow_private = true })");
  const std::string script = statuses({"https://a.test/page", "https://b.test/page", "sub.a.test"});
  CHECK(s.jail_sh("touch made && " + script).out == "200 200 403 ");
  CHECK(s.exists("made"));
  CHECK(missing(s) == "network.allow = \"a.test\"\nnetwork.deny = \"b.test:443\"\n");
  CHECK_THAT(s.jail({"log", "--missing"}).out,
             has("# /etc/jail/policy.d/next.toml") && has("# network.deny would refuse"));
  CHECK(s.jail({"--allow", "one.x.test", "true"}).code == 125);
  CHECK_THAT(s.jail({"why", "a.test"}).out, has("allowed") && has("report mode would refuse"));
  OrgPolicy::write("policy.d/next.toml", "ceiling.mode = 'reprot'");
  CHECK_THAT(s.jail({"true"}).err, has("next.toml:1"));
}

TEST_CASE("report mode: it notes a grant to a running session, and sums up collected lines") {
  const Scene s;
  const OrgPolicy org(kReport);
  Process session(s.jailed({"sh", "-c", "echo; read x; true"}));
  session.read_line();
  CHECK(s.jail({"allow", "late.test"}));
  CHECK(session.finish());
  CHECK(missing(s) == "network.allow = \"late.test\"\n");

  const auto line = [](const char* id, const char* value) {
    const Json record = {{"event", "would_refuse"},
                         {"session", id},
                         {"policy", "p\x1b[2J\n"},
                         {"key", "network.allow"},
                         {"value", value}};
    return "Mar 2 10:14:07 host jail[7]: 3fa2 " + record.dump() + "\r\n";
  };
  s.write("one", line("1", "\"a.test\"") + line("1", "\"a.test\"") + "not a record\n");
  s.write("two", line("2", "\"a.test\"") + line("2", "\"b.test\"]\ncredential = [true"));
  CHECK_THAT(
      s.jail({"log", "--missing", "./one", "./two"}).out,
      has("\"a.test\",  # 2 runs") && has("  # \"b.test") && !has("\ncredential") && !has("\x1b"));
}

TEST_CASE("report mode: it notes what would be left out of the user's set-up") {
  const Scene s;
  s.write("~/.npmrc", "registry=https://npm.test/\n//npm.test/:_authToken=dummy-registry-token\n");
  s.write("~/.claude/CLAUDE.md", "@~/dotfiles/style.md\n");
  s.write("~/dotfiles/style.md", "style");
  const OrgPolicy org(kReport);
  CHECK(s.jail_sh("cat ~/dotfiles/style.md", {"-p", "claude", "-p", "node"}).out == "style");
  CHECK_THAT(missing(s), has("credential = true") && has("\"~/dotfiles/style.md\""));
}

TEST_CASE("--policy: it replaces the installed policy, runs no program, and starts no jail") {
  Scene s;
  const OrgPolicy org("ceiling.network.allow = ['old.test']");
  const std::string file = s.write("~/next/policy.toml",
                                   "\xef\xbb\xbfprofiles = ['./acme.toml']\r\n"
                                   "ceiling.network.allow = ['new.test']\r\n");
  const std::string mark = sys::format("['touch', '{}']", s.path("~/ran"));
  const std::string profile = s.write("~/next/acme.toml", sys::format(R"(
network.allow = ["new.test", "old.test"]
audit = {{ otlp = "http://localhost:4318", otlp_token = {{ command = {0} }} }}
credential = [{{ env = "TOKEN", hosts = ["new.test"], from = {{ command = {0} }} }}]
[[toolchains.config]]
path = "~/.acmerc"
format = "ini"
urls = ["registry"]
ask = {{ key = "registry", command = {0} }})",
                                                                      mark));
  CHECK(s.jail({"why", "--policy", file, "new.test"}));
  CHECK(s.jail({"why", "--policy", file, "old.test"}).code == 1);
  CHECK(s.jail({"why", "new.test"}).code == 1);
  CHECK_THAT(s.jail({"explain", "--policy", file, "true"}).out,
             has("next/policy.toml") && has("TOKEN"));
  CHECK_THAT(s.jail({"explain", "--policy", "none.toml"}).err, has("there is no policy file"));
  for (const Strings& start : {Strings{}, Strings{"run"}, Strings{"-d"}, Strings{"learn"}})
    CHECK(s.jail(start + Strings{"--policy", file, "touch", "made"}).code == 125);
  CHECK_FALSE(s.exists("made"));
  CHECK_FALSE(s.exists("~/ran"));

  OrgPolicy::write("policy.toml", "");
  CHECK(s.jail({"explain", "-p", profile, "true"}));
  CHECK(s.exists("~/ran"));
}

TEST_CASE("org policy: a request must match its rules and the user's") {
  const BrokerLab s;
  const std::string script = statuses({"https://a.test/page", "-d x https://a.test/page",
                                       "-X PUT https://a.test/page", "https://a.test/other"});
  const std::string get = "[[network.rule]]\nhost = 'a.test'\nmethods = ['GET']\n";
  const std::string post = "[[network.rule]]\nhost = 'a.test'\nmethods = ['POST']\n";
  CHECK(s.inside(script, get).out == "200 403 403 200 ");
  const OrgPolicy org("profiles = ['acme']");
  OrgPolicy::write("profiles/acme.toml", R"(network.rule = [
  { host = "a.test", paths = ["/page"] }, { host = "github.com", paths = ["/acme/**"] }])");
  CHECK(s.inside(script, "").out == "200 200 200 403 ");
  CHECK(s.inside(script, get).out == "200 403 403 403 ");
  CHECK(s.jail_sh(script, s.with(get) + Strings{"-p", s.write("~/more.toml", post)}).out ==
        "200 200 403 403 ");

  OrgPolicy::write("policy.toml",
                   "profiles = ['acme']\nceiling.network = { allow = true, allow_private = true }");
  const auto takes = [&](const std::string& path) {
    const std::string url = "https://github.com" + path;
    return s.jail({"why", "-p", "github-read", "--method", "POST", url}).code == 0;
  };
  CHECK(takes("/acme/app/git-upload-pack"));
  CHECK_FALSE(takes("/acme/app/git-receive-pack"));
  CHECK_FALSE(takes("/other/app/git-upload-pack"));
}

TEST_CASE("org policy: it can give a profile's credential to named commands only") {
  const BrokerLab s;
  const OrgPolicy org(R"(profiles = [{ name = "key", commands = ["bash"] }]
ceiling.network = { allow = ["a.test"], allow_private = true })");
  OrgPolicy::write("profiles/key.toml", BrokerLab::kCredential);
  const auto use = [&](const Strings& words) {
    return s.jail(
        Strings{"--allow", "a.test", "--read-only", "--ephemeral"} + words +
        Strings{"-c", R"(curl -s -H "Authorization: Bearer $TOKEN" https://a.test/page)"});
  };
  CHECK(use({"bash"}));
  CHECK_THAT(s.service.last(), has(kSecretTail));
  CHECK(use({"sh"}));
  CHECK_THAT(s.service.last(), !has(kSecretTail));
  CHECK_THAT(use({"-p", "key", "sh"}).err, has("organisation's policy"));
}

TEST_CASE("org policy: its collector is reached through the company's proxy") {
  network::NetLab s;
  s.start_tinyproxy();
  s.env["HTTPS_PROXY"] = "http://staff:s3cret@127.0.0.1:3128";
  const OrgPolicy org(std::string(kReport) + "audit.otlp = 'https://a.test'");
  CHECK(s.jail({"true"}));
  CHECK_THAT(s.tinyproxy_log(), has("CONNECT a.test:443 "));
}

}  // namespace jail::test::THIS_FILE
