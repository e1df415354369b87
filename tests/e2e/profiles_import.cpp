#include "support/catch.h"
#include "support/net_lab.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

std::string sample() { return sys::format("{}/tests/samples/srt-settings.json", kSourceDir); }

Result import_text(const Scene& s, const std::string& text) {
  return s.jail({"profiles", "import", s.write("~/srt-settings.json", text)});
}

}  // namespace

TEST_CASE("import: sandbox-runtime's settings become a profile that does what they say") {
  const network::NetLab s;
  for (const char* name :
       {"~/notes/a", "~/shared/private", "~/shared/frozen", "config/prod.yml", "deploy/run"})
    s.write(name, sys::format("{} ", name));
  const Result imported = s.jail({"profiles", "import", sample()});
  REQUIRE(imported);
  for (const char* left : {"network.allowUnixSockets = /var/run/docker.sock", "= localhost",
                           "= /tmp", "ignoreViolations", "allowLocalBinding"}) {
    CHECK_THAT(imported.out, has(left));
    CHECK_THAT(imported.err, has(left));
  }
  CHECK_THAT(imported.out, has("processes = 512\n") && has("memory = \"2048M\"\n"));
  const Strings options = {"-p", s.write("~/p.toml", imported.out), "-p",
                           s.write("~/local.toml", "network.allow_private = ['*']")};
  const std::string script =
      "cat ~/notes/a ~/shared/private config/prod.yml; curl -s a.test; curl -sf sub.b.test;"
      "echo new | tee made ~/shared/made ~/shared/frozen deploy/run > /dev/null";
  CHECK(s.jail_sh(script, options).out == "~/notes/a hello a.test\n");
  CHECK(s.read("made") + s.read("~/shared/made") == "new\nnew\n");
  CHECK(s.read("~/shared/frozen") + s.read("deploy/run") == "~/shared/frozen deploy/run ");
  CHECK_THAT(s.host_sh(script).out, has("private") && has("prod.yml") && has("hello sub.b.test"));
}

TEST_CASE("import: of Claude Code's settings, only the sandbox block counts") {
  const Scene s;
  const Result imported = import_text(s, R"json({
    "env": {"API_KEY": "s3cret"}, "permissions": {"deny": ["Read(./.env)"]},
    "sandbox": {"enabled": true, "excludedCommands": ["docker"],
      "filesystem": {"allowWrite": ["//var/lib", "/"], "denyRead": ["~/"], "denyWrit": ["x"]},
      "network": {"allowedDomains": ["github.com", "not a host"]}}})json");
  CHECK_THAT(imported.out,
             has("write = [\n  \"/var/lib\",\n]") && has("allow = [\n  \"github.com\",\n]"));
  CHECK_THAT(imported.out, !has("s3cret") && !has("project =") && !has("hide"));
  CHECK_THAT(imported.err, has("docker") && has("permissions") && has("not a host") &&
                               has("too wide") && has("did you mean denyWrite?"));
  CHECK(s.jail({"profiles", "check", s.write("~/p.toml", imported.out)}));
  s.mkdir("out");
  CHECK_THAT(import_text(s, R"({"filesystem": {"allowWrite": ["out"]}})").out,
             has("project = \"read\"") && has("\"out\""));
}

TEST_CASE("import: a profile starts although the settings name paths that are missing") {
  const Scene s;
  s.mkdir("~/there");
  const Result imported = import_text(s, R"({"filesystem": {"allowRead": ["~/gone/a"],
      "allowWrite": [".", "~/there", "~/gone/b", "../gone", "/proc/self"],
      "denyRead": ["~/gone/c"], "denyWrite": ["~/gone/b/d", "gone"]}})");
  CHECK_THAT(imported.err, has("~/gone/b: it does not exist"));
  CHECK(s.jail_sh("echo made > ~/there/file", {"-p", s.write("~/p.toml", imported.out)}));
  CHECK(s.read("~/there/file") == "made\n");
}

TEST_CASE("import: a file reads the same however it was saved") {
  const Scene s;
  const std::string text = s.read(sample());
  const Result clean = import_text(s, text);
  REQUIRE(clean);
  std::string wide = "\xff\xfe";
  for (const char c : text) wide += {c, '\0'};
  for (const auto& variant : {"\xef\xbb\xbf" + text, wide, "// ours\r\n" + text})
    CHECK(import_text(s, variant).out == clean.out);
}

TEST_CASE("import: what cannot be read is an error, and no text escapes its place") {
  const Scene s;
  const std::pair<const char*, const char*> faults[] = {
      {"", "line 1"},
      {"{\n\"network\": [}", "line 2"},
      {"[]", "no sandbox settings"},
      {R"({"model": "opus"})", "no sandbox settings"},
      {R"({"sandbox": true})", "no sandbox settings"},
      {R"({"sandbox": {"mode": "strict", "deny": ["~/.ssh"]}})", "a format that jail knows"},
      {R"({"filesystem": {"deny": ["a"]}, "network": {"enabled": false}})", "a format that jail"},
      {R"({"network": {"deniedDomains": [7]}})", "list of strings"},
      {R"({"network": {"deniedDomains": ["a.*.test"]}})", "never left out"}};
  for (const auto& [text, message] : faults) {
    CAPTURE(text);
    const Result result = import_text(s, text);
    CHECK(result.code == 125);
    CHECK(result.out.empty());
    CHECK_THAT(result.err, has(message));
  }
  CHECK(s.jail({"profiles", "import", "missing.json"}).code == 125);
  const Result odd = import_text(s, R"({"filesystem": {"allowRead": ["/a\", \"/b"]},
      "x\n[network]\nallow = ['evil.test']\n#": "\u001b[2J"})");
  CHECK_THAT(odd.out + odd.err, !has("\033"));
  const Result explained = s.jail({"explain", "-p", s.write("~/p.toml", odd.out), "true"});
  CHECK(explained);
  CHECK_THAT(explained.out, !has("evil.test"));
}

}  // namespace jail::test::THIS_FILE
