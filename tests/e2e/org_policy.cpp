#include "support/org_policy.h"

#include <nlohmann/json.hpp>

#include "support/catch.h"
#include "support/net_lab.h"
#include "support/pty.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

using Json = nlohmann::json;

constexpr const char* kCeiling = R"([ceiling]
network.allow = ["a.test", "*.acme.test", "git.test:22"]
filesystem.read = ["~/notes"]
env.pass = ["ACME_*"]
limits.memory = "8G"
)";

/// The hosts of one rule, as `jail explain` lists them.
std::string hosts(const Scene& s, const Strings& words, const std::string& rule = "allow") {
  const Result result = s.jail(Strings{"explain", "--json"} + words);
  REQUIRE(result);
  Strings found;
  const Json explained = Json::parse(result.out);
  for (const auto& row : explained["network"]) {
    if (row["rule"] == rule) found.push_back(row["host"]);
  }
  return sys::join(found, " ");
}

void check_refused(const Scene& s, const Strings& options, const std::string& place) {
  CAPTURE(options);
  const Result result = s.jail(options + Strings{"touch", "ran"});
  CHECK(result.code == 125);
  CHECK_THAT(result.err, has("organisation's policy") && has(place));
  CHECK_FALSE(s.exists("ran"));
}

}  // namespace

TEST_CASE("ceiling: no option passes it") {
  const Scene s;
  s.mkdir("~/notes/work");
  s.mkdir("~/notes-private");
  s.link("~/notes/keys", s.mkdir("~/.ssh"));
  const std::pair<Strings, int> beyond[] = {{{"--allow", "b.test"}, 2},
                                            {{"--allow", "a.test:22"}, 2},
                                            {{"--allow", "acme.test"}, 2},
                                            {{"--allow", "*.test"}, 2},
                                            {{"--allow", "*"}, 2},
                                            {{"--allow", "git.test"}, 2},
                                            {{"--allow", "*.notacme.test"}, 2},
                                            {{"--read", "~/notes-private"}, 3},
                                            {{"--read", "~/notes/../.ssh"}, 3},
                                            {{"--read", "~/notes/keys"}, 3},
                                            {{"--env", "AWS_SECRET"}, 4},
                                            {{"--memory", "9G"}, 5},
                                            {{"--memory", "none"}, 5},
                                            {{"--write", "~/notes"}, 1},
                                            {{"--env", "ACME_MODE=dev"}, 1},
                                            {{"--unhide", ".env"}, 1},
                                            {{"--host-port", "5432"}, 1},
                                            {{"--publish", "3000"}, 1},
                                            {{"--clipboard"}, 1},
                                            {{"-p", "debug"}, 1}};
  for (const auto& row : beyond) CHECK(s.jail(Strings{"explain"} + row.first + Strings{"true"}));
  const OrgPolicy org(kCeiling);
  for (const auto& [options, line] : beyond)
    check_refused(s, options, sys::format("/etc/jail/policy.toml:{})", line));
  CHECK(s.jail({"--allow",   "A.test:443",  "--allow",     "*.eu.acme.test",
                "--allow",   "git.test:22", "--read",      "~/notes/work",
                "--env",     "ACME_REGION", "--memory",    "2G",
                "--timeout", "1h",          "--hide",      "x",
                "--deny",    "a.test",      "--read-only", "--ephemeral",
                "true"}));
}

TEST_CASE("ceiling: no layer passes it") {
  const Scene s;
  const std::string wide = "network.allow = ['b.test']\n";
  const std::string layer =
      GENERATE("user", "project", "file", "name", "extends", "command", "shadow");
  CAPTURE(layer);
  Strings options;
  if (layer == "user") s.write("~/.config/jail/config.toml", wide);
  if (layer == "project") s.write(".jail.toml", wide);
  if (layer == "project") REQUIRE(s.jail({"trust", "--yes"}));
  if (layer == "file") options = {"-p", s.write("~/p.toml", wide)};
  if (layer == "name" || layer == "extends") s.write("~/.config/jail/profiles/mine.toml", wide);
  if (layer == "name") options = {"-p", "mine"};
  if (layer == "extends") options = {"-p", s.write("~/p.toml", "extends = ['mine']")};
  if (layer == "command")
    s.write("~/.config/jail/profiles/t.toml", wide + "command.names = ['touch']");
  if (layer == "shadow") s.write("~/.config/jail/profiles/toolchains.toml", wide);
  CHECK(hosts(s, options + Strings{"touch"}) == "b.test");
  const OrgPolicy org(kCeiling);
  check_refused(s, options, "/etc/jail/policy.toml:2");
}

TEST_CASE("ceiling: a kind of grant that it does not name is refused") {
  const Scene s;
  const OrgPolicy org(kCeiling);
  for (const char* grant :
       {"env.pass = ['A*']", "env.paths = ['ACME_DIR']", "home.seed = ['~/.netrc']",
        "home.show = ['~/.ssh']", "home.relocated = { '~/.a' = '~/.ssh' }",
        "filesystem.read_if_present = ['~/.ssh']", "filesystem.sockets = ['/run/x.sock']",
        "filesystem.devices = ['gpu']", "filesystem.unguard = ['.envrc']",
        "filesystem.not_secrets = ['.env']", "network.allow_private = ['a.test']",
        "network.base_urls = [{ env = 'URL' }]", "syscalls.allow = ['ptrace']",
        "ssh.hosts = ['git.test']", "ssh.sign_commits = true", "login.hosts = ['a.test']",
        "toolchains.layout = [{ home = '~/.ssh' }]", "network.rule = [{ host = 'a.test' }]",
        "credential = [{ env = 'ACME_TOKEN', hosts = ['a.test'] }]"}) {
    CAPTURE(grant);
    const std::string file = s.write("~/p.toml", grant);
    CHECK(s.jail({"profiles", "check", file}));
    check_refused(s, {"-p", file}, "/etc/jail/policy.toml:");
  }
}

TEST_CASE("ceiling: it can open a whole key, or the entries of a given form") {
  Scene s;
  s.env["ACME_TOKEN"] = "0123456789abcdef";
  const OrgPolicy org(R"([ceiling]
network.host_ports = true
env.set = ["ACME_*"]
terminal.clipboard = true
credential = [{ env = "ACME_TOKEN", hosts = ["a.test", "b.test"], paths = ["/v1/**"] }])");
  const auto credential = [&](const std::string& rest) {
    return Strings{"-p", s.write("~/p.toml", "[[credential]]\nenv = 'ACME_TOKEN'\n" + rest)};
  };
  CHECK(
      s.jail_sh("echo $ACME_MODE", {"--host-port", "5432", "--env", "ACME_MODE=dev", "--clipboard"})
          .out == "dev\n");
  CHECK(s.jail(Strings{"explain"} + credential("hosts = ['a.test']\npaths = ['/v1/**']")));
  check_refused(s, credential("hosts = ['a.test']"), ":5");
  check_refused(s, credential("hosts = ['c.test']\npaths = ['/v1/**']"), ":5");
  check_refused(s, credential("hosts = ['a.test']\npaths = ['/v1/**']\nfrom.file = '~/.netrc'"),
                ":5");
  check_refused(s, {"--env", "OTHER=s3cret"}, ":3");
  CHECK_THAT(s.jail({"--env", "OTHER=s3cret", "true"}).err, !has("s3cret"));
}

TEST_CASE("ceiling: hosts of built-in profiles and of the user's tools are dropped beyond it") {
  Scene s;
  s.env["ANTHROPIC_BASE_URL"] = "https://gateway.test";
  s.env["ANTHROPIC_VERTEX_BASE_URL"] = "http://localhost:8080";
  s.write("~/.npmrc", "registry=https://mirror.test/\n");
  const Strings run = {"-p", "claude", "-p", "node", "-p", "copilot", "true"};
  CHECK_THAT(hosts(s, run),
             has("platform.claude.com") && has("gateway.test") && has("mirror.test"));
  CHECK(hosts(s, run, "host_port") == "localhost:8080");
  const OrgPolicy org(
      "[ceiling]\nnetwork.allow = ['api.anthropic.com:443', 'api.githubcopilot.com', "
      "'mirror.test']");
  CHECK(hosts(s, run) == "api.anthropic.com:443 api.githubcopilot.com mirror.test:443");
  CHECK(hosts(s, run, "host_port").empty());
  CHECK(hosts(s, run, "allow_private").empty());
  CHECK_THAT(s.jail(Strings{"explain"} + run).out, has("network.allow = \"platform.claude.com\""));
  CHECK(s.jail_sh("echo $IS_SANDBOX", {"-p", "claude"}).out == "1\n");
}

TEST_CASE("ceiling: what it drops is not reached, and the advice does not name an option") {
  const network::NetLab s;
  const OrgPolicy org("profiles = ['acme']\n[ceiling]\nnetwork.allow = ['a.test']");
  OrgPolicy::write("profiles/acme.toml", "[network]\n" + network::allowing("a.test b.test"));
  const std::string fetch = "curl -sf http://a.test; curl -sf http://b.test";
  const Result result = s.jail_sh(fetch);
  CHECK(result.out == "hello a.test\n");
  CHECK_THAT(result.err, has("/etc/jail/policy.toml:3") && !has("--allow"));
  CHECK(s.host_sh(fetch).out == "hello a.test\nhello b.test\n");
}

TEST_CASE("org policy: its profiles apply to every run, and cannot be shadowed or undone") {
  const Scene s;
  s.write("~/tools/note", "note ");
  s.write("state.tfplan", "state ");
  s.write("~/.config/jail/profiles/acme.toml", "");
  const std::string script = "cat ~/tools/note state.tfplan 2>/dev/null; touch made 2>/dev/null";
  CHECK(s.jail_sh(script + "; rm made").out == "state ");
  const OrgPolicy org("profiles = ['acme']\n[ceiling]\nlimits.timeout = '2h'");
  OrgPolicy::write("profiles/acme.toml", R"(limits = { timeout = "1h", processes = 900 }
filesystem = { read = ["~/tools"], hide = ["*.tfplan"], project = "read" })");
  CHECK(s.jail_sh(script).out == "note ");
  CHECK_FALSE(s.exists("made"));
  CHECK_THAT(s.jail({"explain", "true"}).out, has("1h"));
  CHECK(s.jail({"--timeout", "2h", "--processes", "800", "--read", "~/tools/note", "true"}));
  check_refused(s, {"--timeout", "3h"}, "policy.toml:3");
  check_refused(s, {"--processes", "901"}, "acme.toml:1");
  check_refused(s, {"-p", s.write("~/p.toml", "filesystem.project = 'write'")}, "acme.toml:2");
}

TEST_CASE("org policy: a profile of its own stays so when the command brings it in first") {
  const Scene s;
  const OrgPolicy org("profiles = ['acme']\n[ceiling]\nnetwork.allow = ['a.test']");
  OrgPolicy::write("profiles/acme.toml", R"(extends = ["inner"]
command = { names = ["echo"], args = ["once"] }
network.allow = ["a.test", "b.test"])");
  OrgPolicy::write("profiles/inner.toml", "network.deny = ['evil.test']");
  s.write("~/.config/jail/profiles/inner.toml", "");
  CHECK(s.jail({"echo", "mine"}).out == "once mine\n");
  CHECK(hosts(s, {"echo"}) == "a.test");
  CHECK(hosts(s, {"echo"}, "deny") == "evil.test");
  OrgPolicy::change("chmod o+w profiles/acme.toml");
  CHECK_THAT(s.jail({"echo"}).err, has("acme.toml can be written"));
}

TEST_CASE("org policy: what tightens in the ceiling is in force, and policy.d adds to it") {
  const Scene s;
  const OrgPolicy org(std::string(kCeiling) + "network.deny = ['evil.acme.test']");
  OrgPolicy::write("policy.d/10-web.toml",
                   "ceiling.network.allow = ['b.test']\nceiling.limits.memory = '4G'");
  OrgPolicy::write("policy.d/10-web.toml.dpkg-old", "broken");
  CHECK(hosts(s, {"--allow", "a.test", "--allow", "b.test", "true"}) == "a.test b.test");
  CHECK(hosts(s, {"true"}, "deny") == "evil.acme.test");
  CHECK_THAT(s.jail({"explain", "true"}).out, has("4G"));
  check_refused(s, {"--memory", "5G"}, "10-web.toml:2");
}

TEST_CASE("ceiling: a built-in rule widens none of the policy's, and holds for other hosts") {
  const Scene s;
  const auto takes = [&](const char* method, const char* url) {
    return s.jail({"why", "-p", "github-read", "--method", method, url}).code == 0;
  };
  const OrgPolicy org(R"(profiles = ["acme"]
[ceiling]
network.allow = ["github.com", "*.github.com"]
network.rule = [{ host = "github.com" }])");
  OrgPolicy::write("profiles/acme.toml", R"(network.rule = [
  { host = "api.github.com", paths = ["/repos/acme/**"] }])");
  CHECK(takes("GET", "https://api.github.com/repos/acme/app"));
  CHECK_FALSE(takes("GET", "https://api.github.com/repos/other/app"));
  CHECK(takes("GET", "https://codeload.github.com/other/app"));
  CHECK_FALSE(takes("POST", "https://codeload.github.com/other/app"));
  CHECK_FALSE(takes("POST", "https://github.com/other/app/git-receive-pack"));
}

TEST_CASE("ceiling: it bounds which folders may be projects") {
  const Scene s;
  const Strings elsewhere = {"-C", s.mkdir("~/.aws")};
  CHECK(s.jail(elsewhere + Strings{"true"}));
  const OrgPolicy org("[ceiling]\nprojects = ['~/src']");
  CHECK(s.jail({"true"}));
  check_refused(s, elsewhere, "policy.toml:2");
  check_refused(s, {"-C", s.link("~/src/aws", s.path("~/.aws"))}, "policy.toml:2");
}

TEST_CASE("ceiling: neither trust nor the question about secrets passes it") {
  const Scene s;
  s.write(".env", "marker\n");
  const Strings agent = {"-p", "claude", "sh", "-c", "cat .env; echo done"};
  Pty asked(s.jailed(agent));
  asked.expect("[y/N]");
  asked.type("y\n");
  CHECK_THAT(asked.finish().out, has("marker"));
  const OrgPolicy org(kCeiling);
  CHECK_THAT(Pty(s.jailed(agent)).finish().out, has("done") && !has("marker") && !has("[y/N]"));

  s.write(".jail.toml", "network.allow = ['b.test']");
  const Result trust = s.jail({"trust", "--yes"});
  CHECK(trust.code == 125);
  CHECK_THAT(trust.err, has("policy.toml:2"));
  CHECK(s.jail({"true"}));
}

TEST_CASE("org policy: one that is broken, unreadable or writable by others stops the launch") {
  const Scene s;
  const std::pair<std::string, const char*> faults[] = {
      {"echo '[ceiling' > policy.toml", "policy.toml:1"},
      {"echo 'ceiling.network.alow = []' > policy.toml", "network.allow?"},
      {"echo 'celing = {}' > policy.toml", "ceiling?"},
      {"echo 'network.allow = []' > policy.toml", "under [ceiling]"},
      {"echo 'ceiling.network.allow = [\"a b\"]' > policy.toml", "policy.toml:1:26"},
      {"echo 'ceiling.limits.memory = true' > policy.toml", "policy.toml:1"},
      {"echo 'schema = 2' > policy.toml", "upgrade"},
      {"rm profiles/acme.toml", "no profile named acme"},
      {"chmod o+w policy.toml", "chmod go-w /etc/jail/policy.toml"},
      {"chmod g+w .", "chmod go-w /etc/jail"},
      {"chown 61001 policy.toml", "does not belong to root"},
      {"chmod o+w profiles/acme.toml", "acme.toml can be written"},
      {"mkdir -m 777 policy.d", "policy.d can be written"},
      {"mv policy.toml /tmp/p.toml; ln -s /tmp/p.toml policy.toml", "/tmp can be written"},
      {"ln -sf missing policy.toml", "cannot be read"},
      {"rm policy.toml; mkfifo policy.toml", "not a plain file"},
      // Root reads whatever the mode is.
      {running_as_root() ? "ln -s missing policy.d" : "chmod 600 policy.toml", "cannot be read"},
      {running_as_root() ? "touch policy.d" : "mkdir -m 711 policy.d", "policy.d"},
      {running_as_root() ? "mkdir -p policy.d/a.toml" : "chmod 700 .", "cannot be used"}};
  for (const auto& [script, message] : faults) {
    CAPTURE(script);
    const OrgPolicy org("profiles = ['acme']");
    OrgPolicy::write("profiles/acme.toml", "");
    if (&script == &faults[0].first) CHECK(s.jail({"--allow", "b.test", "true"}));
    OrgPolicy::change(script);
    const Result result = s.jail({"touch", "ran"});
    CHECK(result.code == 125);
    CHECK_THAT(result.err, has(message));
    CHECK_FALSE(s.exists("ran"));
  }
}

TEST_CASE("org policy: the shipped example works as it says") {
  const Scene s;
  const std::string example = sys::format("{}/docs/policy.example.toml", kSourceDir);
  CHECK(s.jail({"profiles", "check", "--policy", example}));
  CHECK(s.jail({"profiles", "check", "--policy", s.write("~/bad.toml", "ceiling.x = 1")}).code ==
        125);
  const OrgPolicy org(s.read(example));
  CHECK(hosts(s, {"-p", "claude", "--allow", "ci.example.com", "true"}) ==
        "api.anthropic.com platform.claude.com ci.example.com");
  CHECK(s.jail({"-p", "claude", "true"}));
  check_refused(s, {"--allow", "pastebin.com"}, "policy.toml");
}

}  // namespace jail::test::THIS_FILE
