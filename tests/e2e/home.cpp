#include <list>

#include "support/catch.h"
#include "support/repo_scene.h"
#include "support/scene.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {

TEST_CASE("the home is private, and persists unless it is ephemeral") {
  const Scene s;
  REQUIRE(s.jail_sh("mkdir -p ~/.cache/tool; echo kept > ~/.cache/tool/f"));
  CHECK_FALSE(s.exists("~/.cache"));
  CHECK(s.jail_sh("cat ~/.cache/tool/f").out == "kept\n");
  CHECK(s.jail_sh("cat ~/.cache/tool/f; echo gone > ~/g; cat ~/g", {"--ephemeral"}).out ==
        "gone\n");
  CHECK(s.jail_sh("cat ~/g", {"--ephemeral"}).out.empty());
  CHECK(s.jail_sh("cat ~/g").out.empty());
}

TEST_CASE("each agent and each repository has its own home, and worktrees share one") {
  Scene s;
  s.prepare(
      "git init -q . && git -c user.name=a -c user.email=a@a commit -q --allow-empty -m a && git "
      "worktree add -q ../linked");
  s.write("~/.config/jail/profiles/acme.toml", "command.names = ['dash']");
  REQUIRE(s.jail_sh("echo shell > ~/f"));
  REQUIRE(s.jail({"dash", "-c", "echo acme >> ~/f"}));
  CHECK(s.jail_sh("cat ~/f").out == "shell\n");
  CHECK(s.jail_sh("cat ~/f", {"-p", "acme"}).out == "acme\n");
  s.project = s.path("~/src/linked");
  CHECK(s.jail_sh("cat ~/f").out == "shell\n");
  s.project = s.mkdir("~/elsewhere/app");
  CHECK(s.jail_sh("cat ~/f").out.empty());
}

TEST_CASE("a .git file that points at another repository grants nothing") {
  Scene s;
  s.prepare(
      "git init -q . && git -c user.name=a -c user.email=a@a commit -q --allow-empty -m secret && "
      "git worktree add -q ../linked");
  REQUIRE(s.jail_sh("echo login > ~/f"));
  const std::string victim = s.project;
  s.project = s.mkdir("~/src/hostile");
  for (const char* target : {"/.git", "/.git/worktrees/linked"}) {
    s.write(".git", sys::format("gitdir: {}{}\n", victim, target));
    CHECK_THAT(s.host({"git", "log"}).out, has("secret"));
    CHECK(s.jail_sh(sys::format("git log; cat ~/f {}/.git/HEAD", victim)).out.empty());
  }
}

TEST_CASE("a link left in the private home grants nothing in the next run") {
  const Scene s;
  s.write("~/.ssh/key", "marker");
  s.write("~/.acme/config", "seed");
  s.write("~/notes/today", "note");
  const auto profile =
      s.write("~/p.toml", "home.seed = ['~/.acme/config']\nfilesystem.read = ['~/notes/today']");
  REQUIRE(s.jail_sh("ln -s ~/.ssh ~/.acme; ln -s ~/.ssh ~/notes"));
  CHECK(
      s.jail_sh("cat ~/.acme/key ~/notes/key ~/.acme/config ~/notes/today", {"-p", profile}).out ==
      "seednote");
  CHECK(s.host({"ls", s.path("~/.ssh")}).out == "key\n");
}

TEST_CASE("what stands in the way of a mount point is moved aside, not lost") {
  const Scene s;
  s.write("~/notes/today", "note ");
  REQUIRE(s.jail_sh("echo work > ~/notes; chmod 0 ~"));
  CHECK(s.jail_sh("cat ~/notes/today ~/notes.displaced-*", {"--read", "~/notes"}).out ==
        "note work\n");
}

TEST_CASE("a grant leaves nothing in the private home, but a running jail keeps its own") {
  const Scene s;
  s.write("~/dotfiles/vimrc", "mine\n");
  s.link("~/.vimrc", "dotfiles/vimrc");
  s.mkdir("~/work/notes");
  s.mkdir("~/own");
  const Strings grants = {"--read", "~/.vimrc", "--read", "~/work/notes", "--read", "~/own"};
  const std::string list = "cd; find . -mindepth 1 -path ./src -prune -o -print | sort | xargs";
  REQUIRE(s.jail_sh("mkdir ~/own"));
  PausedJail granted(s, "touch ~/work/made", "cat ~/.vimrc", grants);
  CHECK_THAT(s.jail_sh(list).out, has("./.vimrc") && has("./work/notes"));
  CHECK(granted.go_on().out == "mine\n");
  CHECK(s.jail_sh(list).out == "./own ./work ./work/made\n");
}

TEST_CASE("a seed is copied once, and again when the host's copy changes") {
  const Scene s;
  s.write("~/.acme/config", "one\n");
  s.write("~/.ssh/key", "marker");
  s.link("~/.acme/link", "../.ssh/key");
  const Strings options = {"-p", s.write("~/p.toml", "home.seed = ['~/.acme', '~/.missing']")};
  CHECK(s.jail_sh("cat ~/.acme/*; echo inside > ~/.acme/config", options).out == "one\n");
  CHECK(s.read("~/.acme/config") == "one\n");
  CHECK(s.jail_sh("cat ~/.acme/config", options).out == "inside\n");
  s.write("~/.acme/config", "second\n");
  CHECK(s.jail_sh("cat ~/.acme/config", options).out == "second\n");
  CHECK(s.jail_sh("cat ~/.acme/config", options + Strings{"--ephemeral"}).out == "second\n");
}

TEST_CASE("settings that the user keeps in the project cannot be changed through it") {
  const Scene s;
  s.write("acme/settings", "mine\n");
  s.link("~/.acme", s.path("acme"));
  const Strings options = {"-p", s.write("~/p.toml", "home.show = ['~/.acme/settings']")};
  CHECK(s.jail_sh(
             "echo x > acme/settings; echo x > ~/.acme/settings; mv acme b; cat ~/.acme/settings",
             options)
            .out == "mine\n");
  CHECK(s.jail_sh("echo x > acme/settings"));
}

TEST_CASE("fifty runs start at once in one project") {
  const Scene s;
  s.prepare("git init -q .");
  s.write("~/.acme/config", "seed");
  s.write("~/real/tool", "tool");
  s.link("~/.tool", "real/tool");
  const auto profile =
      s.write("~/p.toml", "home.seed = ['~/.acme']\nfilesystem.read = ['~/.tool']");
  std::list<Process> runs;
  for (int i = 0; i < 50; ++i) {
    runs.emplace_back(s.jailed(
        {"-p", profile, "sh", "-ec", sys::format("cat ~/.acme/config ~/.tool; touch {}", i)}));
  }
  for (auto& one : runs) {
    const Result result = one.finish();
    CHECK(result.out + result.err == "seedtool");
  }
  CHECK(sys::split(s.prepare("ls -A"), '\n').size() == 51);
}

TEST_CASE("state of a later format is left alone") {
  const Scene s;
  REQUIRE(s.jail({"true"}));
  CHECK(s.read("~/.local/state/jail/format") == "2\n");
  s.write("~/.local/state/jail/format", "3\n");
  const Result result = s.jail({"true"});
  CHECK(result.code == 125);
  CHECK_THAT(result.err, has("format 3"));
}

}  // namespace jail::test::THIS_FILE
