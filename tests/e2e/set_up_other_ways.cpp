// Less usual ways in which something of the user's could reach the command, or the command's code
// could reach the user's machine.
#include "support/catch.h"
#include "support/container.h"
#include "support/hook_scene.h"
#include "support/repo_scene.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

const std::string kValue = "Zk3mQ9vL2xR7pT5wB8nC4dF6";

/// Returns once the jail watches the project, and has dealt with all that came before.
void settle(const Scene& s, Process& jail, const std::string& canary) {
  s.write(canary, R"({"password": ")" + kValue + "\"}\n");
  jail.await_error_text(canary);
}

}  // namespace

TEST_CASE(
    "a socket that the user's machine binds during a run is hidden, and the command's is not") {
  RepoScene s;
  cap_landlock_abi(s, 6);
  s.mkdir("tmp");
  const Strings options = {"--read", kProbe, "--read", s.mkdir("~/shown")};
  const Strings names = {"editor.sock", ".git/monitor.ipc", "tmp/own", s.path("~/shown/db")};
  const std::string connect =
      sys::format("for p in {} moved/a; do {} connect $p; done", sys::join(names, " "), kProbe);
  // The command has had a socket of its own at one of the paths.
  PausedJail jail(s,
                  sys::format(R"(mkdir made
      for p in made/new tmp/own; do sleep 600 | {} listen $p > /dev/null &
        until [ -S $p ]; do sleep 0.02; done; done; mv made/new made/a; mv made moved)",
                              kProbe),
                  connect + "; git add -A && echo added", options);
  settle(s, jail, "first.json");
  s.prepare("rm tmp/own");
  std::vector<std::unique_ptr<Process>> servers;
  for (const auto& name : names) {
    servers.push_back(std::make_unique<Process>(s.command({kProbe, "listen", name})));
    REQUIRE(servers.back()->read_line() == "listening");
  }
  settle(s, jail, "second.json");
  CHECK(s.host_sh(connect).out == "ok\nok\nok\nok\nok\n");
  const Strings answers = sys::split(jail.go_on().out, '\n');
  REQUIRE(answers.size() == 6);
  CHECK(std::count(answers.begin(), answers.begin() + 4, "ok") == 0);
  CHECK(answers[4] == "ok");
  CHECK(answers[5] == "added");
}

TEST_CASE("the other hard links of a hidden file are hidden, unless git tracks them") {
  const RepoScene s;
  s.write(".env", "API_TOKEN=" + kValue + "\n");
  s.prepare(R"(mkdir -p a/b ~/shown; ln .env a/b/notes.md; ln .env ~/shown/main.c
      echo plan > plans; ln plans a/copy.md; ln plans tracked.md; git add tracked.md
      git commit -qm tracked; echo open > open.md; ln open.md a/open.md)");
  const std::string script =
      "grep -ls . a/b/notes.md ~/shown/main.c a/copy.md tracked.md a/open.md | wc -l";
  const Strings options = {"--read", s.path("~/shown"), "--hide", "plans"};
  CHECK(s.host_sh(script).out == "5\n");
  CHECK(s.jail_sh(script + "; cat tracked.md a/open.md", options).out == "2\nplan\nopen\n");
  CHECK(s.jail_sh(script, options + Strings{"--unhide", "notes.md"}).out == "3\n");
}

TEST_CASE("the search for hard links is stored, and misses none that is made or moved in") {
  const RepoScene s;
  s.write(".env", "API_TOKEN=" + kValue + "\n");
  s.prepare(
      "mkdir -p $(seq -f a/%g 40) ~/backup; ln .env ~/backup/x.md; ln .env a/1/x.md; sleep .1");
  const std::string script = "grep -rls API_TOKEN=" + kValue + " a | wc -l";
  CHECK(s.jail_sh(script).out == "0\n");
  REQUIRE(s.host_sh("ls ~/.local/state/jail/search/*-links.listings"));
  CHECK(s.jail_sh(script).out == "0\n");
  s.prepare("ln .env a/2/x.md; mv ~/backup a/3/; sleep .1");
  CHECK(s.host_sh(script).out == "3\n");
  CHECK(s.jail_sh(script).out == "0\n");
}

TEST_CASE("memory stays out if another folder has the project's slug, with no conversation left") {
  Scene s;
  const std::string top = s.project;
  s.project = s.mkdir("app-web");
  s.prepare("git init -q");
  std::string slug = s.project;
  std::ranges::replace_if(
      slug, [](char c) { return std::isalnum(c) == 0; }, '-');
  const std::string note = "~/.claude/projects/" + slug + "/memory/MEMORY.md";
  s.write(note, "remembered\n");
  s.mkdir(top + "/app/web");
  const Result shared = s.jail_sh("cat " + note, {"-p", "claude"});
  CHECK(shared.out.empty());
  CHECK_THAT(shared.err, has("it is also that of") && has("app/web"));

  // A folder within another repository has that repository's memory.
  s.prepare("git init -q ../app");
  CHECK(s.jail_sh("cat " + note, {"-p", "claude"}).out == "remembered\n");
}

TEST_CASE_METHOD(HookScene, "a blocking hook that would lose its secret stops the start") {
  const std::string guard = write("~/.claude/hooks/guard",
                                  "#!/bin/sh\nAPI_TOKEN=" + kValue + "\necho $API_TOKEN\n", 0755);
  hook(guard);
  const Result stopped = inside(guard);
  CHECK(stopped.code == 125);
  CHECK_THAT(stopped.err, has("a hook needs the secret in ~/.claude/hooks/guard") &&
                              has("--expose-setting") && !has(kValue));
  CHECK(inside(guard, {"--expose-setting", guard}).out == kValue + "\n");
  hook(guard, "Stop");
  CHECK(inside(guard).out == "jailplaceholder-left-out\n");

  hook("true --token " + kValue);
  CHECK_THAT(inside("true").err, has("a hook needs the secret in hooks.PreToolUse"));
  hook("true --token " + kValue, "Stop");
  CHECK(inside("true"));
}

TEST_CASE("the sandbox rules that claude has cached from its server hold") {
  const Scene s;
  s.write("plans", "x\n");
  CHECK(s.jail_sh("cat plans", {"-p", "claude"}).out == "x\n");
  s.write("~/.claude/remote-settings.json",
          R"({"sandbox": {"enabled": true, "filesystem": {"denyRead": [")" + s.path("plans") +
              "\"]}}}");
  CHECK(s.jail_sh("cat plans; echo ran", {"-p", "claude"}).out == "ran\n");
}

TEST_CASE("a guarded path that new commits in a submodule change is named") {
  const RepoScene s;
  s.prepare("git clone -q . ~/lib; git submodule -q add ~/lib deps/lib; git commit -qm lib");
  const Result harmless = s.jail_sh("cd deps/lib; echo x > a.c; git add -A; git commit -qm a");
  CHECK(harmless);
  CHECK(harmless.err.empty());
  const Result planted = s.jail_sh(R"(cd deps/lib; git checkout -qb side
      git update-index --add --cacheinfo 100644,$(echo run | git hash-object -w --stdin),.envrc
      git commit -qm b; git checkout -qf -)");
  CHECK_THAT(planted.err, has("new commits change guarded paths: deps/lib/.envrc"));
  CHECK(s.prepare("git -C deps/lib checkout -q side; cat deps/lib/.envrc") == "run\n");
}

TEST_CASE("the target of an untracked guarded link is guarded far from the top") {
  const RepoScene s;
  s.prepare(R"(mkdir -p wide/deep/er tools; (cd wide; seq -f %g.c 3100 | xargs touch)
      echo mine | tee tools/env.sh > tools/other.sh; ln -s ../../../tools/env.sh wide/deep/er/.envrc)");
  CHECK_THAT(s.jail_sh("echo planted | tee tools/env.sh tools/other.sh").err,
             has("held for review"));
  CHECK(s.prepare("cat wide/deep/er/.envrc tools/other.sh") == "mine\nplanted\n");
}

TEST_CASE("host programs: none imports the project through an editable install or a hard link") {
  const Scene s;
  s.prepare("/usr/bin/python3 -m venv --without-pip ~/venv");
  const std::string site(sys::trim(s.prepare("echo ~/venv/lib/*/site-packages")));
  const std::string tool =
      s.write("~/bin/tool", "#!" + s.path("~/venv/bin/python") + "\nprint('token-value')\n", 0755);
  const Strings options = {
      "-p", s.write("~/p.toml", "[[credential]]\nenv = 'T'\nhosts = ['a.test']\nfrom.command = ['" +
                                    tool + "']")};
  s.prepare("ln ~/bin/tool tool");
  s.write(site + "/other.pth", s.mkdir("~/elsewhere") + "\n");
  REQUIRE(s.jail_sh(
      sys::format(R"sh(echo "open('{}', 'w')" | tee planted.py >> tool)sh", s.path("~/fired")),
      options));
  CHECK(s.jail_sh("true", options));

  s.write(tool, s.read(tool) + "import planted\n", 0755);
  s.write(site + "/__editable___app_finder.py", "MAPPING = {'app': '" + s.path("app") + "'}\n");
  CHECK_THAT(s.jail_sh("true", options).err, has("a jailed command could change"));
  s.prepare("rm " + site + "/__editable__*");
  s.write(site + "/__editable__.app.pth", s.project + "\r\n");
  CHECK_THAT(s.jail_sh("true", options).err, has("a jailed command could change"));
  CHECK_FALSE(s.exists("~/fired"));
  s.host({tool});
  CHECK(s.exists("~/fired"));
}

TEST_CASE("host programs: a .pth file that Python does not read stops nothing") {
  const Scene s;
  const std::string site(sys::trim(s.prepare("/usr/bin/python3 -m site --user-site")));
  const std::string tool =
      s.write("~/bin/tool", "#!/usr/bin/python3\nprint('token-value')\n", 0755);
  const Strings options = {
      "-p", s.write("~/p.toml", "[[credential]]\nenv = 'T'\nhosts = ['a.test']\nfrom.command = ['" +
                                    tool + "']")};
  s.write(site + "/closed.pth", "/opt\n", 0);
  CHECK(s.jail_sh("true", options));
  s.write(site + "/app.pth", s.project + "\n");
  CHECK_THAT(s.jail_sh("true", options).err, has("a jailed command could change"));
  s.write(tool, "#!/usr/bin/python3 -s\nprint('token-value')\n", 0755);
  CHECK(s.jail_sh("true", options));
}

TEST_CASE("a command's own writers of one open file are no conflict for undo") {
  const Scene s;
  s.write("log", "old\n");
  REQUIRE(s.jail_sh(R"(exec 3>> log; for w in 1 2 3 4; do
      (for i in $(seq 100); do echo $w >> log; echo $w >&3; done) & done; wait)",
                    {"--snapshot"}));
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.read("log") == "old\n");
}

}  // namespace jail::test::THIS_FILE
