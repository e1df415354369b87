#include <nlohmann/json.hpp>

#include "support/catch.h"
#include "support/pty.h"
#include "support/scene.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

using Json = nlohmann::json;

Json explain(const Scene& s, const Strings& words) {
  const Result result = s.jail(Strings{"explain", "--json"} + words);
  REQUIRE(result);
  return Json::parse(result.out);
}

Strings hosts_in(const Json& explained, const std::string& rule = "allow") {
  Strings hosts;
  for (const auto& entry : explained["network"]) {
    if (entry["rule"] == rule) hosts.push_back(entry["host"]);
  }
  return hosts;
}

std::string sets(const std::string& layer) {
  return sys::format("env.set = {{ LAST = '{0}', {0} = 'seen' }}\n", layer);
}

}  // namespace

TEST_CASE("layers apply in order: lists add up and the last scalar wins") {
  const Scene s;
  const std::string show = "echo $LAST $command $user $project $added";
  s.write("~/.config/jail/profiles/mine.toml", sets("command") + "command.names = ['sh']");
  CHECK(s.jail_sh(show).out == "command seen\n");
  s.write("~/.config/jail/config.toml", sets("user"));
  CHECK(s.jail_sh(show).out == "user seen seen\n");
  s.write(".jail.toml", sets("project"));
  REQUIRE(s.jail({"trust", "--yes"}));
  CHECK(s.jail_sh(show).out == "project seen seen seen\n");
  const Strings added = {"-p", s.write("~/added.toml", sets("added"))};
  CHECK(s.jail_sh(show, added).out == "added seen seen seen seen\n");
  CHECK(s.jail_sh(show, Strings{"--env", "LAST=option"} + added).out ==
        "option seen seen seen seen\n");
  CHECK(s.jail_sh(show, added + Strings{"-p", "mine"}).out == "command seen seen seen seen\n");
}

TEST_CASE(
    "names are looked up in the user's folder, the system's and the binary, never the project") {
  const Scene s;
  s.write("acme.toml", sets("project"));
  s.write("acme", sets("project"));
  CHECK(s.jail({"-p", "acme", "true"}).code == 125);
  {
    const AsRoot root;
    s.write("/etc/jail/profiles/acme.toml", sets("system"));
  }
  CHECK(s.jail_sh("echo $LAST", {"-p", "acme"}).out == "system\n");
  s.write("~/.config/jail/profiles/acme.toml", "extends = ['acme']\n" + sets("user"));
  CHECK(s.jail_sh("echo $LAST $system", {"-p", "acme"}).out == "user seen\n");
  CHECK(s.jail_sh("echo $LAST", {"-p", "acme.toml"}).out == "project\n");
  const AsRoot root;
  sys::remove_tree(sys::open_directory("/etc").get(), "jail");
}

TEST_CASE("extends applies each profile once, and a cycle is an error") {
  const Scene s;
  s.write("~/p/shared.toml", "command.args = ['once']");
  s.write("~/p/left.toml", "extends = ['shared.toml']");
  const auto top = s.write("~/p/top.toml", "extends = ['./left.toml', '~/p/shared.toml']");
  CHECK(s.jail({"-p", top, "echo", "mine"}).out == "once mine\n");
  s.write("~/p/shared.toml", "extends = ['../p/top.toml']");
  const Result cycle = s.jail({"-p", top, "true"});
  CHECK(cycle.code == 125);
  CHECK_THAT(cycle.err, has("shared.toml:1:12") && has("extends itself"));
}

TEST_CASE("a profile's arguments go only to its own commands") {
  const Scene s;
  s.write("~/.config/jail/profiles/acme.toml", "[command]\nnames = ['echo']\nargs = ['first']");
  CHECK(s.jail({"/bin/echo", "mine"}).out == "first mine\n");
  CHECK(s.jail({"-p", "acme", "echo", "mine"}).out == "first mine\n");
  CHECK(s.jail({"-p", "acme", "printf", "mine"}).out == "mine");
}

TEST_CASE("lockdown leaves nothing behind and reaches nothing") {
  const Scene s;
  const std::string script = "touch made; touch ~/kept; getent ahostsv4 example.test";
  const auto online =
      s.write("~/online.toml", "network = { offline = false, allow = ['example.test'] }");
  CHECK(s.jail_sh(script, {"-p", "lockdown", "-p", online}).out.empty());
  CHECK_FALSE(s.exists("made"));
  CHECK_FALSE(s.jail_sh("test -e ~/kept"));
  CHECK_THAT(s.jail_sh(script, {"-p", online}).out, has("example.test"));
  CHECK(s.exists("made"));
}

TEST_CASE("a project's own file may tighten, but widens only once trusted") {
  const Scene s;
  s.write("~/.ssh/key", "key ");
  s.write("private", "private ");
  const std::string text =
      "extends = ['lockdown']\n[filesystem]\nread = ['~/.ssh']\nhide = ['private']\n";
  s.write(".jail.toml", text);
  const std::string script = "cat ~/.ssh/key private 2>/dev/null; touch made 2>/dev/null";
  const Result untrusted = s.jail_sh(script);
  CHECK(untrusted.out.empty());
  CHECK_FALSE(s.exists("made"));
  CHECK_THAT(untrusted.err, has("not trusted") && has("~/.ssh") && has("jail trust"));

  CHECK(s.jail({"trust"}).code == 125);
  CHECK(s.jail({"--", kJail, "trust", "--yes"}).code == 125);
  const auto answer = [&](const std::string& word) {
    Pty pty(s.jailed({"trust"}));
    CHECK_THAT(pty.expect("[y/N]"), has("filesystem.read = \"~/.ssh\""));
    pty.type(word + "\n");
    return pty.finish().code;
  };
  CHECK(answer("") == 1);
  CHECK(s.jail_sh(script).out.empty());
  CHECK(answer("y") == 0);
  CHECK(s.jail_sh(script).out == "key ");

  s.write(".jail.toml", text + "# changed\n");
  CHECK(s.jail_sh(script).out.empty());
  s.write(".jail.toml", text);
  CHECK(s.jail_sh(script).out == "key ");
  REQUIRE(s.jail({"trust", "--revoke"}));
  CHECK(s.jail_sh(script).out.empty());
}

TEST_CASE("trust shows all that could widen a run, and cannot be given from inside") {
  const Scene s;
  s.write("~/.config/jail/config.toml", "limits.timeout = '1h'");
  s.write(".jail.toml", "extends = ['codex']\nlimits.timeout = '9h'\nenv.set.A = \"\\u001b[2J\"");
  const Result shown = s.jail({"trust"});
  CHECK(shown.code == 125);
  CHECK_THAT(shown.out,
             has("9h") && has("api.openai.com") && has("danger-full-access") && !has("\033"));

  const Result inside = s.jail_sh("env -u JAIL_SESSION jail trust --yes", {"--write", "~"});
  CHECK_THAT(inside.err, has("from inside"));
  CHECK_THAT(s.jail({"explain", "true"}).out, has("untrusted"));
  REQUIRE(s.jail({"trust", "--yes"}));
  CHECK_THAT(s.jail({"explain", "true"}).out, !has("untrusted") && has("9h"));
  s.write("~/src/copy/.jail.toml", s.read(".jail.toml"));
  CHECK_THAT(s.jail({"explain", "-C", "../copy", "true"}).out, has("untrusted"));
}

TEST_CASE("a project's own file cannot read other files into the policy") {
  const Scene s;
  s.write("~/secret.toml", "marker marker");
  const bool as_link = GENERATE(true, false);
  as_link ? s.link(".jail.toml", s.path("~/secret.toml"))
          : s.write(".jail.toml", "extends = ['~/secret.toml']");
  const Result result = s.jail({"true"});
  CHECK(result.code == 125);
  CHECK_THAT(result.err, !has("marker"));
}

TEST_CASE("a broken profile stops the run, with its place and a fix") {
  struct Case {
    const char* text;
    const char* place;
    const char* fix;
  };
  const Scene s;
  for (const auto& [text, place, fix] : {
           Case{"[network]\nalow = []", ":2:1", "network.allow?"},
           Case{"[netwrok]\nallow = []", ":1:2", "network?"},
           Case{"allow = ['a.test']", ":1:1", "network.allow"},
           Case{"[network]\nallow = 'a.test'", ":2:9", "allow = [\"a.test\"]"},
           Case{"[network]\n\noffline = 'yes'", ":3:11", "offline = true"},
           Case{"network.allow = ['a.test:99999']", ":1:18", "65535"},
           Case{"network.allow = [“a.test”]", ":1:", "straight quotes"},
           Case{"[network\n", ":1:", "[network"},
           Case{"schema = 2\nfuture = 1", ":1:10", "upgrade"},
           Case{"extends = ['lockdwn']", ":1:12", "lockdown?"},
           Case{"filesystem.project = 'rw'", ":1:22", "\"write\""},
           Case{"\nfilesystem.read = ['~/missing']", ":2:20", "read_if_present"},
           Case{"filesystem.read = ['/']", ":1:20", "name the folders"},
           Case{"filesystem.hide = ['!a']", ":1:20", "unhide"},
           Case{"home.seed = ['/etc/passwd']", ":1:14", "~/"},
           Case{"env.pass = ['A=secret']", ":1:13", "env.set"},
           Case{"syscalls.deny = ['ptrase']", ":1:18", "ptrace?"},
           Case{"\xff\xfe#", ":1:1", "UTF-8"},
       }) {
    CAPTURE(text);
    const Result result = s.jail({"-p", s.write("~/p.toml", text), "touch", "ran"});
    CHECK(result.code == 125);
    CHECK_THAT(result.err, has(sys::format("p.toml{}", place)) && has(fix));
    CHECK_FALSE(s.exists("ran"));
  }
}

TEST_CASE("a profile saved with CRLF or a byte-order mark loads as a clean one") {
  const Scene s;
  const Strings options = {
      "-p", s.write("~/p.toml", "# note\n[network]\nallow = [\n  'a.test',\n]\n"), "true"};
  const Json clean = explain(s, options);
  REQUIRE(hosts_in(clean) == Strings{"a.test"});
  s.write("~/p.toml", "\xef\xbb\xbf# note\r\n[network]\r\nallow = [\r\n  'a.test',\r\n]\r\n");
  CHECK(explain(s, options) == clean);
}

TEST_CASE("hosts mean the host however people type them") {
  const Scene s;
  const Json explained = explain(s, {"--allow", "API.Example.com.", "--allow",
                                     "https://example.com/", "--allow", "bücher.example", "true"});
  CHECK_THAT(sys::join(hosts_in(explained), " "),
             has("api.example.com example.com") && has("xn--bcher-kva.example"));
}

TEST_CASE("explain names the line behind each grant, shows no values and changes nothing") {
  Scene s;
  s.env["ACME_KEY"] = "s3cret";
  s.mkdir("~/notes");
  const auto profile = s.write(
      "~/p.toml",
      "network.allow = ['a.test:8443']\nfilesystem.read = ['~/notes']\nenv.pass = ['ACME_*']");
  const std::string before = s.prepare("find ~");
  const Result result = s.jail({"explain", "-p", profile, "--deny", "b.test", "touch", "ran"});
  std::string text;
  for (const auto& line : sys::split(result.out, '\n'))
    text += sys::join(sys::split(line, ' '), " ") + "\n";
  CHECK_THAT(text, has("allow a.test:8443 ~/p.toml:1\n") && has("read ~/notes ~/p.toml:2\n") &&
                       has("pass ACME_KEY ~/p.toml:3\n") && has("deny b.test --deny\n") &&
                       has("write ~/src/app the project\n") && has("port 8443") && !has("s3cret"));
  CHECK(s.prepare("find ~") == before);
  CHECK(explain(s, {"true"})["project"] == s.project);
}

TEST_CASE("profiles lists, shows and checks") {
  const Scene s;
  const Json listed = Json::parse(s.jail({"profiles", "list", "--json"}).out);
  REQUIRE(listed.size() >= 2);
  for (const auto& profile : listed) {
    const std::string name = profile["name"];
    CHECK_FALSE(profile["description"].get<std::string>().empty());
    CHECK(s.jail({"profiles", "check", name}));
    CHECK(s.jail({"profiles", "show", name}).out ==
          s.read(sys::format("{}/profiles/{}.toml", kSourceDir, name)));
  }
  const auto broken = s.write("~/.config/jail/profiles/broken.toml", "netwrk = 1");
  CHECK_THAT(s.jail({"profiles"}).out, has("lockdown") && has("unknown key"));
  CHECK(s.jail({"profiles", "check", broken}).code == 125);
  CHECK(Json::parse(s.jail({"profiles", "check", broken, "--json"}).out)["ok"] == false);
  CHECK(s.jail({"true"}));
}

}  // namespace jail::test::THIS_FILE
