#include <nlohmann/json.hpp>

#include "support/catch.h"
#include "support/net_lab.h"
#include "support/org_policy.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

using Json = nlohmann::json;

/// Asks outside and inside, and checks that the two agree.
Result why(const Scene& s, const Strings& options, const Strings& question) {
  CAPTURE(question);
  Result outside = s.jail(Strings{"why"} + options + question);
  const Result inside = s.jail(options + Strings{"-q", "--", "jail", "why"} + question);
  CHECK(inside.out == outside.out);
  CHECK(inside.code == outside.code);
  return outside;
}

}  // namespace

TEST_CASE("why: its word on a path is what the command then meets") {
  const Scene s;
  s.prepare("git init -q");
  for (const char* name : {"./code.c", "./.env", "./x.tfstate", "~/notes/a", "~/shared/a",
                           "~/other/a", "~/.ssh/id_rsa", "../neighbour/a"})
    s.write(name, "host\n");
  s.link("to-notes", s.path("~/notes"));
  s.link("to-other", s.path("~/other"));
  s.link("~/to-code", s.path("code.c"));
  const Strings options = {"-p", s.write("~/p.toml", R"([filesystem]
read = ["~/notes"]
write = ["~/shared"]
hide = ["*.tfstate"])")};
  const std::pair<std::string, const char*> cases[] = {
      {"./code.c", "read and written (the project)"},
      {"./.env", "jail --unhide .env"},
      {"./x.tfstate", "hidden (~/p.toml:4)"},
      {"~/notes/a", "not written (~/p.toml:2)"},
      {"to-notes/a", "not written (~/p.toml:2)"},
      {"~/shared/a", "read and written (~/p.toml:3)"},
      {"~/other/a", "jail allow --save --read ~/other/a"},
      {"to-other/a", "jail --read ~/other/a"},
      {"~/to-code", "not visible"},
      {"../neighbour/a", "not in the jail"},
      {"~/.ssh/id_rsa", "credentials are kept there"}};
  for (const auto& [path, words] : cases) {
    CAPTURE(path);
    const Result answer = why(s, options, {path});
    CHECK_THAT(answer.out, has(words));
    CHECK(s.host_sh("cat " + path).out == "host\n");
    CHECK(answer.code == (s.jail_sh("cat " + path, options).out == "host\n" ? 0 : 1));
    s.jail_sh("echo changed >> " + path, options);
    CHECK(s.jail(Strings{"why", "--writing", path} + options).code ==
          (s.read(path) == "host\n" ? 1 : 0));
    s.write(path, "host\n");
  }
  CHECK_THAT(why(s, {}, {"--writing", ".git/hooks/pre-commit"}).out, has("blocked") && has("held"));
  CHECK_THAT(why(s, {}, {".vscode/tasks.json"}).out, has("held for review (built-in base:"));
  CHECK_THAT(why(s, {"--read-only"}, {"--writing", "."}).out, has("(--read-only)"));
  CHECK(why(s, {}, {"/tmp"}).code == 0);
}

TEST_CASE("why: inside, it does not tell whether the host has a file") {
  const Scene s;
  const Result before = s.jail({"--", "jail", "why", "~/other/a"});
  CHECK(before.code == 1);
  s.link("~/other/a", s.write("~/elsewhere", ""));
  CHECK(s.jail({"--", "jail", "why", "~/other/a"}).out == before.out);
}

TEST_CASE("why: its word on a host or a URL is what curl then meets") {
  const network::NetLab s;
  const Strings options = {"-p", s.write("~/p.toml", R"([network]
allow = ["a.test", "*.a.test", "aa.test"]
allow_private = ["*"]
deny = ["sub.a.test"]
rule = [{ host = "aa.test", methods = ["GET"], paths = ["/v1/**"] }])")};
  const std::tuple<std::string, std::string, const char*> cases[] = {
      {"A.test", "GET", "listed (~/p.toml:2)"},
      {"b.test", "GET", "jail --allow b.test"},
      {"sub.a.test", "GET", "denied (~/p.toml:4)"},
      {"http://aa.test/v1/x?q=1", "GET", "admits this request (~/p.toml:5)"},
      {"http://aa.test/v1/../admin", "GET", "it takes: GET aa.test /v1/**"},
      {"http://aa.test/v1/x", "POST", "no rule"}};
  for (const auto& [word, method, words] : cases) {
    CAPTURE(word);
    const Result answer = why(s, options, {"--method", method, word});
    CHECK_THAT(answer.out, has(words));
    const Strings curl = {"curl", "-sf", "--path-as-is", "-X", method, word};
    CHECK(s.host(curl));
    CHECK(answer.code == (s.jail(options + curl) ? 0 : 1));
  }
  CHECK_THAT(why(s, options, {"a.test:22"}).out, has("that port") && has("--allow a.test:22"));
  CHECK_THAT(why(s, {}, {"localhost:5432"}).out, has("--host-port 5432"));
  CHECK(why(s, {"--host-port", "5432"}, {"localhost:5432"}).code == 0);
  CHECK_THAT(why(s, {"--offline"}, {"a.test"}).out, has("off (--offline)"));
  CHECK_THAT(why(s, {}, {"api.github.com"}).out, has("jail -p github"));
  const Json answer = Json::parse(why(s, options, {"a.test", "--json"}).out);
  CHECK(answer["allowed"] == true);
  CHECK(answer["rule"] == "~/p.toml:2");
}

TEST_CASE("why: it names the org policy instead of an option that would be refused") {
  const Scene s;
  const OrgPolicy org("[ceiling]\nnetwork.allow = ['a.test', 'c.test:443']");
  CHECK_THAT(why(s, {}, {"a.test"}).out, has("--allow a.test "));
  CHECK_THAT(why(s, {}, {"c.test"}).out, has("--allow c.test:443"));
  CHECK_THAT(why(s, {}, {"b.test"}).out, has("policy.toml:2") && !has("--allow"));
  CHECK_THAT(why(s, {}, {"~/notes"}).out, has("policy.toml:1") && !has("--read"));
}

TEST_CASE("why: a wrong question is an error, and odd text stays text") {
  const Scene s;
  for (const char* word : {"", "*.a.test", "a b", "a.test:0", "https://"})
    CHECK(why(s, {}, {word}).code == 125);
  CHECK(s.jail({"--", "jail", "why", "--allow", "a.test", "a.test"}).code == 125);
  CHECK_THAT(why(s, {}, {"/x/\033[2J\n"}).out, has("\\x1b[2J\\x0a") && !has("\033"));
  const Result noise = s.jail({"python3", "-c", R"(
import socket, struct, subprocess
def ask(packet, files=()):
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as client:
        client.connect("/run/jail/why.sock")
        socket.send_fds(client, [packet], files)
        return client.recv(99999)
def text(word):
    return struct.pack("Q", len(word)) + word
def path(word):
    return b"p\0" + text(word) + b"\0"
assert b"/usr" in ask(path(b"/usr"))
for noise in (b"", b"\0\0\0", b"\xff" * 99, b"/a" * 9999, b"m", b"p\0" + b"\xff" * 9,
              path(b"/usr")[:-1], path(b"/usr") + b"x", path(b"/a" * 9999)):
    assert ask(noise) == b"", noise
assert ask(path(b"/usr"), [0] * 100) == ask(b"m", [0]) == b""
for word in b"", b"usr", b"/usr\0":
    assert b"not about an absolute path" in ask(path(word))
for word in b"", b"\0", b"a.test\0":
    assert ask(b"p\1" + text(word) + text(b"")).startswith(b"p\1"), word
subprocess.run(["jail", "why", "."], check=True))"});
  CHECK(noise);
}

}  // namespace jail::test::THIS_FILE
