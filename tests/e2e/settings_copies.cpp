// The filtered copies of an agent's settings, when the files change or cannot be read.
#include "support/catch.h"
#include "support/planted_secrets.h"
#include "sys/codec.h"

namespace jail::test::THIS_FILE {
namespace {

using namespace planted_secrets;

}  // namespace

TEST_CASE("the project's own settings are masked, and an edit gets its real values back") {
  const Scene s;
  s.prepare("git init -q");
  Planter plant;
  const std::string local = plant(R"json({
  "permissions": {
    "deny": ["Bash(rm:*)"],
    "allow": [
      "Bash(API_TOKEN=@SHORT deploy)"
    ]
  },
  "env": {"GITHUB_PAT": "@SHORT"}
}
)json");
  const std::string servers = plant(R"({"mcpServers": {"a": {"args": ["--api-key", "@SHORT"]}}})");
  s.write(".claude/settings.local.json", local);
  const std::string toml = plant("z = 'old'\n# token = \"@SHORT\"\n[env]\nTOKEN = \"@SHORT\"\n");
  s.write(".mcp.json", servers);
  s.write(".codex/config.toml", toml);
  const std::string show = "cat .claude/settings.local.json .mcp.json .codex/config.toml";
  CHECK_THAT(s.host_sh(show).out, has(kMarker));
  CHECK_THAT(s.jail_sh(show).out, has("Bash(rm:*)") && has("--api-key") && !has(kMarker));

  const auto edit = [&](const std::string& file, const std::string& change) {
    REQUIRE(s.jail_sh(sys::format("new=$(sed '{}' {}); echo \"$new\" > {}", change, file, file)));
    CHECK_THAT(s.jail({"changes", "--patch"}).out, has("jailplaceholder") && !has(kMarker));
    return s.jail({"apply", "--yes"});
  };
  CHECK(edit(".claude/settings.local.json", R"x(s/deploy)"/&,\n      "Bash(ls)"/)x"));
  CHECK(s.read(".claude/settings.local.json") ==
        sys::replace_all(local, "deploy)\"", "deploy)\",\n      \"Bash(ls)\""));
  CHECK(edit(".codex/config.toml", "s/z = .old./z = 1/"));
  CHECK(s.read(".codex/config.toml") == sys::replace_all(toml, "'old'", "1"));
  // Without its option, the argument would not be masked in the next run.
  CHECK_THAT(edit(".mcp.json", "s/--api-key/--name/").err, has("moves a secret's placeholder"));
  CHECK(s.read(".mcp.json") == servers);
  CHECK(s.host_sh("grep -ral Zq7[m]arker ~/.local/state/jail").out.empty());
}

TEST_CASE("a hook with a secret still runs, and one that gains a secret is filtered again") {
  const Scene s;
  Planter plant;
  const Strings hook = {"-p", "claude", s.path("~/.claude/hooks/guard")};
  s.write("~/.claude/hooks/guard", "#!/bin/sh\necho clean; exit 2\n", 0755);
  CHECK(s.jail_sh(hook.back(), {"-p", "claude"}).out == "clean\n");
  plant.write(s, {{"~/.claude/hooks/guard", "#!/bin/sh\nTOKEN=@SHORT; echo $TOKEN; exit 2\n"}});
  const Result run = s.jail_sh(hook.back(), {"-p", "claude"});
  CHECK(run.out == "jailplaceholder-left-out\n");
  CHECK(run.code == 2);
  const Result without_mounts = s.jail_sh(kSearch, {"-p", "claude", "--isolation", "landlock"});
  CHECK(without_mounts.out.empty());
  CHECK_THAT(without_mounts.err, has("~/.claude/hooks/guard holds a secret"));
}

TEST_CASE("a file that was found clean is not read again until it changes") {
  const Scene s;
  Planter plant;
  const Strings claude = {"-p", "claude"};
  const std::string skill = s.write("~/.claude/skills/a/SKILL.md", "Be brief.\n");
  const std::string cache = "~/.local/state/jail/projects/*/homes/claude/clean-files";
  const auto stamp = [&] {
    return s.prepare("stat -c '%d %i %s %.9Z' " + skill + " | sed 's/\\.0*/./'");
  };
  // A file is recorded once it is two seconds old.
  REQUIRE(eventually([&] {
    return s.jail_sh("true", claude) && s.host_sh("cat " + cache).out.ends_with(stamp());
  }));
  plant.write(s, {{skill, "Use @TOKEN\n"}});
  CHECK(s.jail_sh(kSearch, claude).out.empty());
  s.write(s.prepare("printf %s " + cache), s.prepare("head -1 " + cache) + stamp());
  CHECK(lines_in(s.jail_sh(kSearch, claude)) == 1);
}

TEST_CASE("a secret after a quoted opening line of a key is still found") {
  const Scene s;
  Planter plant;
  const std::string start = std::string("Refuse -----BEGIN ") + "PRIVATE KEY----- in a file.\n";
  plant.write(s, {{"~/.claude/skills/a/SKILL.md", start + std::string(5000, '\n') + "@TOKEN end"}});
  CHECK_THAT(s.jail_sh("cat ~/.claude/skills/a/*", {"-p", "claude"}).out,
             has(start) && has("jailplaceholder-left-out end"));
}

TEST_CASE("settings that the command has corrupted get the user's rules back") {
  const Scene s;
  s.write("~/.claude/settings.json", R"({"permissions": {"deny": ["WebFetch"]}})");
  REQUIRE(s.jail_sh("echo '{broken' > ~/.claude/settings.json", {"-p", "claude"}));
  CHECK_THAT(s.jail_sh("cat ~/.claude/settings.json", {"-p", "claude"}).out, has("WebFetch"));
}

TEST_CASE("a settings file that cannot be read is named, and its last good values stay") {
  const Scene s;
  Planter plant;
  const std::string show = "cat ~/.claude.json ~/.claude/keybindings.json";
  s.write("~/.claude.json", R"({"theme": "mine"})");
  REQUIRE(s.jail_sh("true", {"-p", "claude"}));
  std::string wide = "\xff\xfe";
  for (const char c : plant(R"({"token": "@SHORT"})")) wide += {c, '\0'};
  s.write("~/.claude/keybindings.json", wide);
  s.write("~/.claude.json", plant("{theme: 'new',\nany '@SHORT'}"));
  const Result run = s.jail_sh(show + " | tr -d '\\0'", {"-p", "claude"});
  CHECK_THAT(run.out, has("mine") && !has(kMarker));
  CHECK_THAT(run.err, has("~/.claude.json is not valid JSON at line 2") &&
                          has("~/.claude/keybindings.json holds a secret, and is not in UTF-8") &&
                          !has(kMarker));
}

TEST_CASE("a home that an earlier version seeded loses its real keys at the next start") {
  const Scene s;
  Planter plant;
  const Strings claude = {"-p", "claude"};
  REQUIRE(s.jail_sh("true", claude));
  const std::string store = s.prepare("printf %s ~/.local/state/jail/projects/*/homes/claude");
  // That version copied the servers' arguments, and kept them in its stamps too.
  const std::string servers = plant(R"("mcpServers": {"a": {"args": ["--api-key", "@SHORT"]}})");
  const std::string gone = plant(R"("env": {"OLD_PAT": "@SHORT"})");
  const std::string keys = plant(R"({"command": "send @TOKEN"})");
  s.write("~/.claude.json", "{" + servers + "}");
  s.write("~/.claude/keybindings.json", keys);
  const std::string version = s.prepare(R"py(python3 -c '
import os
s = os.stat(os.path.expanduser("~/.claude/keybindings.json"))
print(s.st_ino, s.st_size, "%d.%d" % divmod(s.st_mtime_ns, 10**9), end="")')py");
  s.write(store + "/seeded.json",
          sys::format(R"({{".claude.json": {{{}}}, ".claude/settings.json": {{{}}},
                          ".claude/keybindings.json": "{}"}})",
                      servers, gone, version));
  s.write(store + "/home/.claude.json", "{" + servers + R"(, "theme": "chosen-inside"})");
  s.write(store + "/home/.claude/settings.json", "{" + gone + "}");
  s.write(store + "/home/.claude/keybindings.json", keys + " // edited-inside");
  s.write(store + "/home/.claude/backups/.claude.json.backup.1", "{" + servers + "}");
  s.write(store + "/home/.claude/projects/a/1.jsonl", "earlier-talk " + gone);

  const Result run = s.jail_sh("grep -Rh '' ~/.claude*", claude);
  CHECK_THAT(run.out, has("chosen-inside") && has("edited-inside") && has("earlier-talk") &&
                          has("--api-key") && !has(kMarker));
  CHECK(s.host_sh("grep -ral Zq7[m]arker ~/.local/state/jail").out.empty());
}

TEST_CASE("the briefing does not bring in instructions whose secret cannot be filtered out") {
  const Scene s;
  Planter plant;
  const std::string show = "tr -d '\\0' < ~/.claude/CLAUDE.md";
  s.write("~/notes", plant("Use @TOKEN\n"));
  s.prepare("mkdir ~/.claude; iconv -t UTF-16 ~/notes > ~/.claude/CLAUDE.md");
  CHECK_THAT(s.host_sh(show).out, has(kMarker));
  const Result run = s.jail_sh(show, {"-p", "claude", "--isolation", GENERATE("full", "landlock")});
  CHECK_THAT(run.out, has("running in a jail") && !has(kMarker));
  CHECK_THAT(run.err, has("~/.claude/CLAUDE.md holds a secret"));
}

}  // namespace jail::test::THIS_FILE
