// What the files that settings name look like from inside. The agents' profiles run a shell here;
// set_up_references_agents.cpp runs the agents themselves.
#include "support/agent_model.h"
#include "support/catch.h"
#include "support/hook_scene.h"
#include "support/org_policy.h"

namespace jail::test::THIS_FILE {
namespace {

using nlohmann::json;

std::string token() { return std::string("ghp") + "_Zk3v9Qw7Lm2Xc8Rt5Yb1Nd6Hs4Jp0FgAe7Uq"; }

TEST_CASE("a hook comes with its interpreter and the code that it loads, and nothing beside it") {
  const HookScene home;
  home.prepare("mkdir -p ~/shell/bin && cp /bin/dash ~/shell/bin/dash");
  home.write("~/my tools/guard.sh",
             "#!" + home.path("~/shell/bin/dash") + "\n" + R"(here=$(dirname "$0")
. "$here/lib.sh"
. "$HOME/shared/more.sh"
cat "$here/rules.txt" "$1"
python3 "$here/check.py"
case $2 in ~/diary.txt|~/.ssh/helper.sh) exit 2;; esac
)",
             0755);
  home.write("~/my tools/lib.sh", "echo lib\n");
  home.write("~/shared/more.sh", "echo more\n");
  home.write("~/my tools/rules.txt", "rules\n");
  home.write("~/my tools/check.py", "from utils.words import WORD\nprint(WORD)\n");
  home.write("~/my tools/utils/words.py", "WORD = 'module'\n");
  home.write("~/list.txt", "list\n");
  for (const char* name : {"~/my tools/notes.txt", "~/diary.txt", "~/.ssh/helper.sh", "~/taxes/a"})
    home.write(name, "private\n");
  const std::string line = R"("$HOME/my tools/guard.sh" ~/list.txt)";
  home.hook(line + " ~/taxes >> ~/diary.txt; grep -q ~/diary.txt; [ a = ~/diary.txt ]");

  const Result run = home.inside(line + "; cd " + home.home +
                                 "; cat my*/notes.txt diary.txt .ssh/helper.sh taxes/a"
                                 "; echo changed > 'my tools/lib.sh'");
  INFO(run);
  CHECK(run.out == "lib\nmore\nrules\nlist\nmodule\n");
  CHECK(home.host_sh(line).out == run.out);
  CHECK_THAT(run.err, has("jail --read ~/taxes agent"));
  CHECK_THAT(home.jail({"explain", "-p", "claude", "true"}).out, has("~/my tools/guard.sh"));

  const Strings landlock = {"--isolation", "landlock"};
  CHECK_THAT(home.inside(line, landlock).err, has("Python has to list") && has("would lose"));
  CHECK(home.inside(line, landlock + Strings{"--read", "~/my tools"}).out == run.out);
}

TEST_CASE("imports, links and hooks arrive from a linked or moved folder of settings") {
  HookScene home;
  const std::string layout = GENERATE("plain", "linked", "moved");
  const std::string isolation = GENERATE("full", "landlock");
  const std::string folder = layout == "plain" ? "~/.claude" : "~/dotfiles/claude";
  home.write(folder + "/CLAUDE.md",
             "\xEF\xBB\xBF@~/dotfiles/style.md\r\nSee @docs/my\\ notes.md#top and `@~/code.md`.\r\n"
             "```\r\n@~/code.md\r\n```\r\nme@~/code.md @~/dotfiles @~/missing.md\r\n");
  home.write(folder + "/docs/my notes.md", "notes\n");
  home.write("~/dotfiles/style.md", "@nested.md\n");
  home.write("~/dotfiles/nested.md", "@style.md\n");
  home.write("~/code.md", "private\n");
  home.write("~/dotfiles/other.md", "private\n");
  home.write("~/dotfiles/skills/review/SKILL.md", "skill\n");
  home.mkdir(folder + "/skills");
  home.link(folder + "/skills/review",
            layout == "plain" ? "../../dotfiles/skills/review" : "../../skills/review");
  home.write(folder + "/scripts/guard.sh", "#!/bin/sh\necho guard\n", 0755);
  const std::string hook = "${CLAUDE_CONFIG_DIR:-$HOME/.claude}/scripts/guard.sh";
  home.write(folder + "/settings.json", with_hook(hook));
  if (layout == "linked") home.link("~/.claude", "dotfiles/claude");
  if (layout == "moved") home.env["CLAUDE_CONFIG_DIR"] = home.path(folder);

  const Result run = home.inside(
      hook + "; cd; cat dotfiles/style.md " + home.path("~/dotfiles/nested.md") +
          " .claude/docs/my*.md .claude/skills/review/SKILL.md code.md dotfiles/other.md",
      {"--isolation", isolation});
  INFO(layout << " " << isolation << " " << run);
  CHECK(run.out == "guard\n@nested.md\n@style.md\nnotes\nskill\n");
  CHECK_THAT(run.err, !has("left out"));
}

TEST_CASE("the paths on the command line arrive read-only, and so do the files that they name") {
  HookScene home;
  home.write("~/lib/a.txt", "a\n");
  home.write("~/lib/.env", "KEY=" + token() + "\n");
  home.write("~/docs/b.txt", "b\n");
  home.write("~/plugin/c.txt", "c\n");
  home.write("~/server/package.json", R"({"dependencies": {"d": "1"}})");
  home.write("~/server/dist/index.js", "require('d')\n");
  home.write("~/server/node_modules/d/index.js", "console.log('d')\n");
  home.write("~/hooks/e.sh", "echo e\n");
  home.env["MY_HOOKS"] = home.path("~/hooks");
  json servers;
  servers["mcpServers"]["s"] = {{"command", "node"},
                                {"args", {home.path("~/server/dist/index.js")}}};
  const Result run = home.inside(
      "cd; cat lib/a.txt docs/b.txt plugin/c.txt; node server/dist/index.js; sh $MY_HOOKS/e.sh; "
      "cat lib/.env >&2; touch lib/new",
      {},
      {"--add-dir", home.path("~/lib"), home.path("~/docs"),
       "--plugin-dir=" + home.path("~/plugin"), "--mcp-config",
       home.write("~/mcp.json", servers.dump()), "--settings",
       with_hook("sh -c 'sh $MY_HOOKS/e.sh'")});
  INFO(run);
  CHECK(run.out == "a\nb\nc\nd\ne\n");
  CHECK_THAT(run.err, has("jail --write ~/lib agent") && has("KEY=") && !has(token()));
  CHECK_FALSE(home.exists("~/lib/new"));
}

TEST_CASE("a followed file keeps its secrets outside, and a credential store stays out") {
  const HookScene home;
  const std::string isolation = GENERATE("full", "landlock");
  home.write("~/notes.md", "The token is " + token() + "\n");
  home.write("~/tools/notify.sh", "#!/bin/sh\n. \"${0%/*}/.env\"\nT=" + token() + "\necho ran\n",
             0755);
  home.write("~/tools/.env", "PASSWORD=private-word\n");
  home.write("~/.aws/config", "private\n");
  home.write("~/keys/ssh/config", "private\n");
  home.link("~/.ssh", "keys/ssh");
  home.write("~/.claude/projects/other/memory/MEMORY.md", "private\n");
  home.write("~/.claude/CLAUDE.md",
             "@~/notes.md @~/.aws/config @~/keys/ssh/config @projects/other/memory/MEMORY.md\n");
  home.hook("~/tools/notify.sh", "Stop");
  const std::string script = "cd " + home.home +
                             "; tools/notify.sh; cat notes.md tools/notify.sh tools/.env "
                             ".aws/config keys/ssh/config .claude/projects/other/memory/*";
  const Result run = home.inside(script, {"--isolation", isolation},
                                 {"--add-dir", home.path("~/keys"), home.home});
  INFO(run);
  CHECK_THAT(home.host_sh(script).out, has(token()) && has("private-word") && has("private\n"));
  CHECK_THAT(run.out, !has(token()) && !has("private"));
  if (isolation == "full") CHECK_THAT(run.out, has("ran\nThe token is ") && has("PASSWORD="));
  CHECK_THAT(home.jail({"explain", "-p", "claude", "true"}).out,
             has("~/.aws may hold credentials"));
}

TEST_CASE("jail does not start without a blocking hook, and names any other that is left out") {
  const HookScene home;
  home.write("~/.ssh/guard.sh", "#!/bin/sh\n", 0755);
  home.write("~/tools/guard.sh", "#!/bin/sh\n", 0755);
  home.write("~/.claude/hooks/guard.sh", "#!/bin/sh\n", 0755);
  const auto is_refused = [&](const Strings& options, const std::string& cause) {
    const Result run = home.inside("echo started", options);
    CHECK(run.out.empty());
    CHECK_THAT(run.err, has("would lose a restriction") && has(cause));
  };
  home.hook("~/.ssh/guard.sh");
  is_refused({}, "~/.ssh may hold credentials");
  home.hook("~/tools/guard.sh");
  is_refused({"--hide", "~/tools"}, "--hide");
  home.hook("~/.claude/hooks/guard.sh");
  is_refused({"--hide", "~/.claude/hooks/guard.sh"}, "--hide");

  home.hook("~/.ssh/guard.sh", "Stop");
  const Result other = home.inside("echo started");
  CHECK(other.out == "started\n");
  CHECK_THAT(other.err, has("~/.ssh/guard.sh"));

  home.hook("~/missing.sh");
  home.write(".claude/settings.json", with_hook("~/tools/guard.sh"));
  is_refused({}, "jail --read ~/tools/guard.sh agent");
  CHECK(home.inside("~/tools/guard.sh", {"--read", "~/tools/guard.sh"}));
}

TEST_CASE("an HTTP hook gets its port, unless a project names it") {
  const HookScene home;
  const MockModel server(home, "true");
  json settings;
  settings["hooks"]["PreToolUse"][0]["hooks"][0] = {{"type", "http"},
                                                    {"url", server.url() + "/hook"}};
  const std::string call = "curl -s -o /dev/null -d {} " + server.url() + "/hook";
  CHECK_FALSE(home.inside(call));
  home.write(".claude/settings.json", settings.dump());
  CHECK_THAT(home.inside(call).err, has("would lose a restriction") && has("--host-port"));
  home.write("~/.claude/settings.json", settings.dump());
  CHECK(home.inside(call));
  CHECK_THAT(server.requests(), has("/hook"));
}

TEST_CASE("a set-up that names too much is refused") {
  const HookScene home;
  home.prepare("seq -f @%g.md 60000 > CLAUDE.md");
  CHECK_THAT(home.inside("true").err,
             has("CLAUDE.md: with this, your set-up has over 50000 words"));
  home.prepare(
      "rm CLAUDE.md; mkdir ~/many ~/.claude; cd ~/many; touch $(seq 1001); "
      "seq -f @~/many/%g 1001 > ~/.claude/CLAUDE.md");
  CHECK_THAT(home.inside("true").err, has("more than 1000 files") && has("--read ~/many"));
  CHECK(home.inside("cat ~/many/7", {"--read", "~/many"}));
}

TEST_CASE("under a ceiling, a followed path is the user's own request") {
  const HookScene home;
  home.write("~/tools/guard.sh", "#!/bin/sh\necho guard\n", 0755);
  home.write("~/style.md", "style\n");
  home.write("~/lib/a.txt", "a\n");
  home.write("~/.claude/CLAUDE.md", "@~/style.md\n");
  json settings = json::parse(with_hook("~/tools/guard.sh"));
  settings["apiKeyHelper"] = "touch ~/ran";
  home.write("~/.claude/settings.json", settings.dump());
  const std::string script = "~/tools/guard.sh; cat ~/style.md ~/lib/a.txt";
  const Strings arguments = {"--add-dir", home.path("~/lib")};
  {
    const OrgPolicy policy("schema = 1\n[ceiling]\nfilesystem.read = ['~/tools']\n");
    const Result run = home.inside(script, {}, arguments);
    CHECK(run.out == "guard\n");
    CHECK_THAT(run.err, has("beyond your organisation's policy"));
    CHECK_FALSE(home.exists("~/ran"));
  }
  {
    const OrgPolicy policy("schema = 1\n[ceiling]\n");
    CHECK_THAT(home.inside(script).err, has("would lose a restriction") && has("policy.toml"));
  }
  home.hook("~/tools/guard.sh");
  CHECK(home.inside(script, {}, arguments).out == "guard\nstyle\na\n");
}

}  // namespace
}  // namespace jail::test::THIS_FILE
