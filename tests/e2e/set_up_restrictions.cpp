// What jail makes of the rules of an agent's own sandbox. A shell stands in for the agent.
#include "support/catch.h"
#include "support/managed_settings.h"
#include "support/sessions.h"

namespace jail::test::THIS_FILE {
namespace {

const Strings kClaude = {"-p", "claude"};
const Strings kCodex = {"-p", "codex"};

std::string sandbox(const std::string& members) {
  return R"({"sandbox": {"enabled": true, )" + members + "}}";
}

/// Those of `names` that a command can read, in one line.
std::string readable(const Scene& s, const std::string& names, const Strings& options) {
  const Result run = s.jail_sh("echo $(grep -ls . " + names + ")", options);
  return run ? std::string(sys::trim(run.out)) : run.err;
}

void check_stops(const Result& run, const std::string& file, const std::string& cause) {
  CHECK(run.code == 125);
  CHECK_THAT(run.err, has(file) && has(cause));
}

}  // namespace

TEST_CASE("a sandbox's rules open nothing, and nothing of a project's lifts the user's") {
  const Scene s;
  s.prepare("mkdir -p data ~/notes; echo x | tee open data/a .env.rule ~/notes/a; echo A=b > .env");
  const std::string names = "open data/a .env.rule .env ~/notes/a";
  s.write("~/.claude/settings.json", R"({"sandbox": {"filesystem": {"denyRead": ["data"]}}})");
  CHECK_THAT(readable(s, names, kClaude), has("open data/a"));

  s.write("~/.claude/settings.json", sandbox(R"("filesystem": {
    "denyRead": ["data", ".env*"], "allowRead": ["~/notes"], "allowWrite": ["~/notes"]})"));
  s.write(".claude/settings.local.json",
          R"({"sandbox": {"enabled": false, "filesystem": {"allowRead": ["data/a"]}}})");
  CHECK(readable(s, names, kClaude) == "open");
  const std::string lifts = s.write("~/lifts.toml", "filesystem.unhide = ['data', '.env.rule']");
  CHECK(readable(s, names, kClaude + Strings{"-p", lifts}) == "open");
  CHECK_THAT(s.jail({"explain", "-p", "claude"}).out, has("denied read") && has("settings.json"));
  CHECK_THAT(readable(s, names, {}), has("open data/a"));
}

TEST_CASE("a denial of the whole home hides the user's grants, but not the agent's own settings") {
  const Scene s;
  s.prepare("mkdir -p ~/a ~/b; echo x | tee open ~/a/x ~/b/x");
  s.write("~/.claude/settings.json",
          sandbox(R"("filesystem": {"denyRead": ["~/", "~/.claude"], "allowRead": [".", "~/b"]})"));
  const Strings options = kClaude + Strings{"--read", s.path("~/a"), "--read", s.path("~/b")};
  CHECK(readable(s, "open ~/a/x ~/b/x ~/.claude/settings.json", options) ==
        sys::format("open {0}/b/x {0}/.claude/settings.json", s.home));
  CHECK_THAT(s.jail_sh("true", options).err, has("denied read ~/.claude: claude needs its own"));
}

TEST_CASE("a link at a denied name cannot hide the user's hooks from the next run") {
  const Scene s;
  const std::string hook = s.write("~/.claude/hooks/guard.sh", "exit 2\n");
  s.write("~/.claude/settings.json", sandbox(R"("filesystem": {"denyRead": ["plans", "*.pw"]})"));
  for (const std::string name : {"plans", "a.pw"}) {
    REQUIRE(s.jail_sh(sys::format("ln -s {} {}", hook, name), kClaude));
    check_stops(s.jail_sh("true", kClaude), name, "is a link to ~/.claude/hooks/guard.sh");
    s.prepare("rm " + name);
  }
}

TEST_CASE("a denied read does not silently take away a blocking hook") {
  const Scene s;
  const std::string hook = s.write("~/tools/guard.sh", "#!/bin/sh\nexit 2\n", 0755);
  s.write(
      "~/.claude/settings.json",
      R"({"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "~/tools/guard.sh"}]}]},)" +
          sandbox(R"("filesystem": {"denyRead": ["~/tools"]})").substr(1));
  check_stops(s.jail_sh("true", kClaude), "~/.claude/settings.json", "guard.sh");
  check_stops(s.jail_sh("true", kClaude + Strings{"--unhide", hook}), "~/.claude/settings.json",
              "guard.sh");
}

TEST_CASE("a denied variable is not passed, and the agent keeps its key's placeholder") {
  Scene s;
  s.env["DEPLOY"] = "yes";
  s.env["ANTHROPIC_API_KEY"] = "dummy-key-0123456789abcdefghij";
  const Strings options = kClaude + Strings{"--env", "DEPLOY"};
  const std::string script = "echo \"$DEPLOY,$ANTHROPIC_API_KEY\"";
  CHECK(s.jail_sh(script, options).out.starts_with("yes,sk-"));
  s.write("~/.claude/settings.json", sandbox(R"("credentials": {"envVars": [
    {"name": "DEPLOY", "mode": "deny"}, {"name": "ANTHROPIC_API_KEY", "mode": "deny"}]})"));
  CHECK(s.jail_sh(script, options).out.starts_with(",sk-"));
}

TEST_CASE("the agent's options choose the mode, and those that ask for its sandbox are removed") {
  const Scene s;
  const std::string codex =
      s.write("bin/codex", "#!/bin/sh\ntouch made 2>/dev/null && echo writable; echo \"$*\"", 0755);
  s.write("~/.codex/review.config.toml", "sandbox_mode = 'read-only'");
  s.write("sub/.codex/config.toml", "default_permissions = ':read-only'");
  const auto run = [&](const Strings& options) { return s.jail(Strings{codex} + options).out; };
  const std::string own = R"(-c sandbox_mode="danger-full-access")";
  CHECK(run({"exec", "-sread-only", "go"}) == own + " exec go\n");
  CHECK(run({"-c", "default_permissions=':read-only'", "-c", "a=1"}) == own + " -c a=1\n");
  CHECK(run({"--profile", "review"}) == own + " --profile review\n");
  CHECK(run({"-C", "sub"}) == own + " -C sub\n");
  CHECK(run({"--", "-s", "read-only"}) == "writable\n" + own + " -- -s read-only\n");
}

TEST_CASE("denied writes reach no file of the host's, new or old, also through a later grant") {
  const Scene s;
  s.prepare("git init -q; mkdir -p deep ~/out ~/later; touch deep/old.lock ~/out/old");
  s.write("~/.claude/settings.json", sandbox(R"("filesystem": {
    "denyWrite": ["new", "**/*.lock", "~/out/old", "~/out/new", "~/later"]})"));
  const std::string denied = "new deep/new.lock deep/old.lock ~/out/old ~/out/new";
  const std::string script = "for f in open ~/out/open " + denied + "; do echo x >> $f; done";
  const Strings out = {"--write", s.path("~/out")};
  const auto written = [&] { return s.host_sh("cat open ~/out/open " + denied + " | wc -l").out; };
  s.jail_sh(script, kClaude + out);
  CHECK(written() == "2\n");
  s.jail_sh(script, out);
  CHECK(written() == "9\n");

  const Sessions sessions(s);
  sessions.start("one", kClaude + Strings{"sleep", "600"});
  const Result grant = s.jail({"allow", "--write", s.path("~/later")});
  CHECK(!grant);
  CHECK_THAT(grant.err, has("~/.claude/settings.json denies writes there"));
}

TEST_CASE("a run cannot take a rule away from the next") {
  const Scene s;
  s.prepare("git init -q");
  const std::string rules = sandbox(R"("filesystem": {"denyRead": ["plans"]})");
  const std::string claude = s.write("~/bin/claude", "#!/bin/sh\necho {} | tee $FILES\n", 0755);
  s.write("more.json", rules);
  s.write(".claude/settings.json", rules);
  s.jail(
      {"--env", "FILES=open more.json .claude/settings.json", claude, "--settings", "more.json"});
  CHECK(s.read("open") == "{}\n");
  CHECK(s.read("more.json") + s.read(".claude/settings.json") == rules + rules);

  s.write("~/.gemini/settings.json", R"({"security": {"toolSandboxing": true}})");
  s.write(".geminiignore", "plans\n");
  CHECK(!s.jail_sh(": > .geminiignore", {"-p", "gemini"}));
  CHECK(s.read(".geminiignore") == "plans\n");
}

TEST_CASE("denied reads and writes hold in a draft, and stop a jail that has no mounts") {
  const Scene s;
  s.prepare("git init -q; mkdir docs; echo x | tee open plans docs/a");
  s.write("~/.claude/settings.json",
          sandbox(R"("filesystem": {"denyRead": ["plans"], "denyWrite": ["docs"]})"));
  const std::string script = "grep -ls . open plans; echo y >> docs/a; cat docs/a";
  CHECK(s.jail_sh(script, kClaude + Strings{"--draft"}).out == "open\nx\n");
  check_stops(s.jail_sh(script, kClaude + Strings{"--isolation", "landlock"}),
              "~/.claude/settings.json", "--isolation landlock cannot");
}

TEST_CASE("a secret file whose writes are denied stays hidden") {
  const Scene s;
  s.write(".env", "API_TOKEN=Zq7marker81jdkw0\n");
  s.write("notes", "marker\n");
  s.write("~/.claude/settings.json", sandbox(R"("filesystem": {"denyWrite": [".env", "notes"]})"));
  const std::string hides = s.write("~/hides.toml", "filesystem.hide = ['notes']");
  const Result run = s.jail_sh("cat .env notes; echo A=b >> .env", kClaude + Strings{"-p", hides});
  CHECK_THAT(run.out, has("API_TOKEN") && !has("marker"));
  CHECK(s.read(".env") == "API_TOKEN=Zq7marker81jdkw0\n");
}

TEST_CASE("a read-only mode covers the project and each grant, apart from its own exceptions") {
  const Scene s;
  s.prepare("git init -q; mkdir -p build ~/out");
  const std::string script =
      "for f in a .git/a build/a ~/out/a; do touch $f 2>/dev/null && printf '%s ' $f; done;"
      "mkdir build/.vscode; echo x > build/.vscode/tasks.json";
  const Strings options = kCodex + Strings{"--write", s.path("~/out")};
  s.write("~/.codex/config.toml", "sandbox_mode = 'read-only'");
  s.write(".codex/config.toml", "sandbox_mode = 'danger-full-access'");
  CHECK(s.jail_sh(script, options).out.empty());
  CHECK(s.jail_sh(script, options + Strings{"--isolation", "landlock"}).out.empty());

  s.write("~/.codex/config.toml", R"(default_permissions = 'builds'
      permissions.builds = { extends = ':read-only', filesystem.':workspace_roots'.build = 'write' })");
  CHECK(s.jail_sh(script, options).out == "build/a ");
  CHECK(s.read("build/.vscode/tasks.json").empty());

  s.write("~/.codex/config.toml", "");
  CHECK(s.jail_sh(script, options).out == "a .git/a build/a " + s.path("~/out/a "));
}

TEST_CASE("domain lists narrow what is allowed, and leave the model's hosts and gateway open") {
  Scene s;
  s.env["ANTHROPIC_BASE_URL"] = "https://gateway.test";
  const auto allowed = [&](const Strings& options) {
    std::string hosts;
    for (const std::string host :
         {"api.anthropic.com", "gateway.test", "a.test", "x.a.test", "b.test", "c.test"}) {
      if (with_etc(s, s.jailed(Strings{"why"} + kClaude + options + Strings{host + ":443"})))
        hosts += host + " ";
    }
    return hosts;
  };
  const std::string model = "api.anthropic.com gateway.test ";
  const Strings all = {"--allow", "*"};
  s.write("~/.claude/settings.json", sandbox(R"("network": {
    "allowedDomains": ["A.test", "*.a.test", "b.test"], "deniedDomains": ["x.*.test", "*.com"]})"));
  CHECK(allowed({}) == model);
  CHECK(allowed(all) == model + "a.test b.test ");
  s.write("~/etc/claude-code/managed-settings.d/10-network.json",
          sandbox(R"("network": {"allowManagedDomainsOnly": true, "allowedDomains": ["b.test"]})"));
  CHECK(allowed(all) == model + "b.test ");

  const Sessions sessions(s);
  sessions.start("one", kClaude + Strings{"sleep", "600"});
  CHECK(s.jail({"allow", "b.test"}));
  CHECK_THAT(s.jail({"allow", "c.test"}).err, has("stays blocked, by ~/.claude/settings"));
}

TEST_CASE("what cannot be read or taken over stops the start, with the file and the cause") {
  const auto [profile, file, text,
              cause] = GENERATE(table<std::string, std::string, std::string, std::string>({
      {"claude", "~/.claude/settings.json", R"({"permissions": {"deny": ["Bash)", "too early"},
      {"claude", ".claude/settings.json", "{\n// a\n\"a\": 1 \"b\": 2}", "JSON at line 3"},
      {"claude", ".claude/settings.local.json", "[]", "not a JSON object"},
      {"claude", ".claude/settings.json", sandbox(R"("filesystem": {"denyRead": [1]})"),
       "sandbox.filesystem.denyRead is not a list of strings"},
      {"claude", ".claude/settings.json", sandbox(R"("filesystem": {"denyRead": ["*.{a,b}"]})"),
       "braces"},
      {"claude", ".claude/settings.json", sandbox(R"("filesystem": {"denyRead": ["**/*.json"]})"),
       "which the agent needs"},
      {"claude", "~/.claude/settings.json", sandbox(R"("network": {"httpProxyPort": 8080})"),
       "cannot enforce sandbox.network.httpProxyPort"},
      {"codex", "~/.codex/config.toml", "a = 1\nsandbox_mode = 'read", "TOML at line 2"},
      {"gemini", ".gemini/settings.json", R"({"security": {"toolSandboxing": true}})",
       "cannot start in a jail"},
      {"opencode", "~/.config/opencode/opencode.jsonc", std::string("\xff\xfe{\0}\0", 6), "UTF-8"},
      {"copilot", "~/.copilot/settings.json", "{", "too early"},
  }));
  const Scene s;
  s.write(file, text);
  check_stops(s.jail_sh("true", {"-p", profile}), file, cause);
  CHECK(s.jail_sh("true"));
}

TEST_CASE("a file that is unreadable, or demands a sandbox that stays on, stops the start") {
  const Scene s;
  s.write("~/etc/claude-code/managed-settings.json", R"({"sandbox": {"enabled": true}})");
  check_stops(with_etc(s, s.jailed(kClaude + Strings{"--isolation", "landlock", "true"})),
              "/etc/claude-code/managed-settings.json", "cannot turn off");
  s.write("~/.claude/settings.json", "{}", 0);
  check_stops(s.jail_sh("true", kClaude), "~/.claude/settings.json", "Permission denied");
}

TEST_CASE("settings are read as leniently as the agents read them") {
  const Scene s;
  s.write("plans", "x\n");
  std::string history;
  for (int turn = 0; history.size() < 20'000'000; ++turn)
    history += sys::format(R"({{"display": "{} {} \ud83d"}},)", turn, std::string(400, 'x'));
  s.write("~/.claude.json",
          R"({"projects": {"/old": {"history": [)" + history + R"({}]}}, "theme": "light-ansi"})");
  s.write("~/.claude/settings.json",
          "\xef\xbb\xbf{\"language\": \"\\udc00 caf\xe9 \\ud83d\\ude00\",\r\n" +
              sandbox(R"("filesystem": {"denyRead": ["plans"]})").substr(1));
  const Result run = s.jail_sh("cat ~/.claude.json ~/.claude/settings.json; ! cat plans", kClaude);
  CHECK(run);
  CHECK_THAT(run.out, has("light-ansi") && has("\ufffd caf\ufffd \U0001f600"));
}

}  // namespace jail::test::THIS_FILE
