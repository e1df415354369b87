// Whose state is whose: projects that are renamed or replaced, and work trees that share a store.

#include <csignal>
#include <filesystem>

#include "support/catch.h"
#include "support/repo_scene.h"
#include "support/scene.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

/// Renames the project, and goes there.
void rename_project(Scene& s, const std::string& name) {
  std::filesystem::rename(s.project, s.path(name));
  s.project = s.path(name);
}

int stored_kilobytes(const Scene& s) { return std::stoi(s.prepare("du -sk ~/.local/state/jail")); }

TEST_CASE("a project's state follows it when it is renamed, and its old name gets none") {
  Scene s;
  s.write("file", "one\n");
  s.write("~/notes/note", "note\n");
  REQUIRE(s.jail({"allow", "--save", "--read", s.path("~/notes")}));
  REQUIRE(s.jail_sh("echo memory > ~/memory; echo two > file", {"--snapshot", "--name", "edit"}));
  REQUIRE(s.jail({"snapshot", "edit", "kept"}));
  REQUIRE(s.jail_sh("echo drafted > new", {"--draft", "--name", "idea"}));
  const std::string old = s.project;
  rename_project(s, "~/renamed");
  const std::string renamed = s.project;
  const std::string look = "cat ~/memory ~/notes/note";

  // Whichever of the two jail sees first.
  if (GENERATE(true, false)) CHECK(s.jail_sh(look).out == "memory\nnote\n");
  s.project = s.mkdir(old);
  s.write("file", "two\n");
  CHECK(s.jail_sh(look + "; echo other > ~/memory").out.empty());
  CHECK_THAT(s.jail({"changes", "--all"}).out, !has("edit") && !has("idea") && !has("kept"));

  s.project = renamed;
  CHECK(s.jail_sh(look).out == "memory\nnote\n");
  CHECK_THAT(s.jail({"changes", "--all"}).out, has("edit") && has("idea") && has("kept"));
  CHECK(s.jail({"cat", "new"}).code == 1);
  CHECK(s.jail_sh("cat new", {"--draft", "--name", "idea"}).out == "drafted\n");
  CHECK(s.jail({"undo", "--yes", "edit"}));
  CHECK_THAT(s.jail({"changes", "kept", "--patch"}).out, has("-one\n+two\n"));
  CHECK(s.jail({"apply", "--yes", "idea"}));
  CHECK(s.prepare("cat file new") == "one\ndrafted\n");

  s.project = old;
  CHECK(s.prepare("ls; cat file") == "file\ntwo\n");
  CHECK(s.jail_sh(look).out == "other\n");
}

TEST_CASE("two projects that swap names keep their own state") {
  Scene s;
  for (const std::string name : {"a", "b"}) {
    s.project = s.mkdir("~/" + name);
    REQUIRE(s.jail_sh(sys::format("echo {0} > ~/memory; touch {0}", name), {"--snapshot"}));
  }
  s.prepare("cd; mv a c; mv b a; mv c b");
  CHECK(s.jail_sh("cat ~/memory").out == "a\n");
  CHECK(s.jail({"undo", "--yes"}));
  s.project = s.path("~/a");
  CHECK(s.jail_sh("cat ~/memory").out == "b\n");
  CHECK(s.prepare("cd; ls a b") == "a:\nb\n\nb:\n");
}

TEST_CASE("a folder that is made where a project was deleted gets none of its state") {
  const Scene s;
  REQUIRE(s.jail_sh("echo memory > ~/memory"));
  REQUIRE(s.jail_sh("cat ~/memory"));
  // ext4 gives it the same inode number.
  std::filesystem::remove_all(s.project);
  s.mkdir(s.project);
  CHECK_FALSE(s.jail_sh("cat ~/memory"));
}

TEST_CASE("state that was copied to another disk with its projects goes by their paths") {
  Scene s;
  REQUIRE(s.jail_sh("echo memory > ~/memory"));
  rename_project(s, "~/renamed");
  REQUIRE(s.jail({"true"}));
  s.prepare("cd /; cp -a $HOME $HOME.copy; rm -rf $HOME; mv $HOME.copy $HOME");
  CHECK(s.jail_sh("cat ~/memory").out == "memory\n");
  rename_project(s, "~/again");
  CHECK(s.jail_sh("cat ~/memory").out == "memory\n");
}

TEST_CASE("trust ends when a project is renamed, and does not pass to its old name") {
  Scene s;
  const std::string profile = "env.set.FROM_PROJECT = 'trusted'\n";
  const auto is_trusted = [&] { return s.jail_sh("echo $FROM_PROJECT").out == "trusted\n"; };
  s.write(".jail.toml", profile);
  REQUIRE(s.jail({"trust", "--yes"}));
  REQUIRE(is_trusted());
  const std::string old = s.project;
  rename_project(s, "~/renamed");
  CHECK_FALSE(is_trusted());
  CHECK(s.jail({"trust", "--yes"}));
  CHECK(is_trusted());
  s.project = s.mkdir(old);
  s.write(".jail.toml", profile);
  CHECK_FALSE(is_trusted());
}

TEST_CASE("a saved grant and a known secret inside a project move with it") {
  Scene s;
  s.prepare("git init -q; mkdir out; echo secret > .env");
  REQUIRE(s.jail({"allow", "--save", "--write", s.path("out")}));
  REQUIRE(s.jail({"true"}));
  const std::string old = s.project;
  rename_project(s, "~/renamed");
  const std::string other = s.mkdir(old + "/out");
  CHECK_FALSE(s.jail({"touch", other + "/file"}));
  // A known secret stays hidden if the index comes to name it.
  rename_project(s, "~/again");
  s.prepare("git update-index --add --cacheinfo 100644,$(git hash-object -w /dev/null),.env");
  CHECK(s.jail({"cat", ".env"}).out.empty());

  // Saved after the rename, the old name means the folder that has it now.
  REQUIRE(s.jail({"allow", "--save", "--write", other}));
  CHECK(s.jail({"touch", other + "/file"}));
  CHECK(s.jail({"allow", "--revoke", "--write", s.path("out")}));
}

TEST_CASE("a program in a renamed project is still not run on the host") {
  Scene s;
  s.write("token", "#!/bin/sh\necho token\n", 0755);
  REQUIRE(s.jail({"true"}));
  rename_project(s, "~/renamed");
  s.prepare("cp -a . ~/copy");
  s.project = s.mkdir("~/other");
  const auto run_with = [&](const std::string& program) {
    const std::string profile =
        sys::format("[[credential]]\nenv = 'TOKEN'\nhosts = ['a.test']\nfrom.command = ['{}']\n",
                    s.path(program));
    return s.jail({"-p", s.write("~/p.toml", profile), "true"});
  };
  CHECK_THAT(run_with("~/copy/token").err, !has("jail has run in"));
  CHECK_THAT(run_with("~/renamed/token").err, has("jail has run in ~/renamed"));
}

TEST_CASE("work trees share one store, and pruning keeps what any of them needs") {
  Scene s;
  s.prepare(R"(
      git init -q; head -c 1M /dev/urandom > large; git add large
      git -c user.name=A -c user.email=a@a commit -qm first
      for name in one two three; do git worktree add -q ~/$name; done)");
  const std::string main = s.project;
  s.project = s.path("~/one");
  REQUIRE(s.jail_sh("rm large; echo planted > .envrc", {"--snapshot", "--name", "first"}));
  const int after_one = stored_kilobytes(s);
  CHECK(after_one > 1000);
  for (const char* name : {"~/two", "~/three"}) {
    s.project = s.path(name);
    REQUIRE(s.jail_sh("rm large", {"--snapshot"}));
  }
  CHECK(stored_kilobytes(s) < after_one + 900);

  // To discard held changes prunes the store.
  s.project = main;
  const auto is_stored = [&](const std::string& text) {
    return static_cast<bool>(s.host_sh("grep -rq " + text + " ~/.local/state/jail/projects"));
  };
  REQUIRE(s.jail_sh("echo unwanted | tr a-z A-Z > .envrc", {"--no-snapshot"}));
  REQUIRE(is_stored("UNWANTED"));
  REQUIRE(s.jail({"discard", "--yes"}));
  CHECK_FALSE(is_stored("UNWANTED"));

  // A work tree finds its contents without its repository too.
  rename_project(s, "~/renamed");
  s.project = s.path("~/one");
  CHECK(s.jail({"apply", "--yes", "first"}));
  CHECK(s.read(".envrc") == "planted\n");
  CHECK(s.jail({"undo", "--yes", "first"}));
  CHECK(s.host_sh("cmp large ~/renamed/large"));
}

TEST_CASE("pruning keeps what the draft of a killed run needs for a merge") {
  const Scene s;
  s.prepare("seq 20 > file");
  PausedJail killed(s, "sed -i 1s/1/drafted/ file", "true", {"--draft", "--name", "idea"});
  killed.signal(SIGKILL);
  killed.finish();
  s.prepare("sed -i 20s/20/mine/ file");
  REQUIRE(s.jail_sh("echo unwanted | tr a-z A-Z > .envrc", {"--name", "other"}));
  REQUIRE(s.jail({"discard", "--yes", "other"}));
  REQUIRE_FALSE(s.host_sh("grep -rq UNWANTED ~/.local/state/jail/projects"));
  CHECK(s.jail({"apply", "--yes", "idea"}));
  CHECK(s.prepare("sed -n '1p;20p' file") == "drafted\nmine\n");
}

TEST_CASE("idle runs in eight work trees store next to nothing") {
  Scene s;
  s.prepare(R"(
      git init -q; mkdir .vscode; head -c 1M /dev/urandom | tee large > .vscode/large; git add .
      git -c user.name=A -c user.email=a@a commit -qm first
      for name in $(seq 8); do git worktree add -q ~/$name; done)");
  for (int tree = 1; tree <= 8; ++tree) {
    s.project = s.path(sys::format("~/{}", tree));
    REQUIRE(s.jail({"--snapshot", "git", "log"}));
  }
  CHECK(stored_kilobytes(s) < 700);
  CHECK(s.prepare("find ~/.local/state/jail -path '*/objects/*' -type f").empty());
}

TEST_CASE("a work tree's record follows its repository when that is renamed") {
  Scene s;
  const std::string commit = "git -c user.name=A -c user.email=a@a commit -q --allow-empty -m ";
  s.prepare("git init -q; " + commit + "first; git worktree add -q ~/tree");
  const std::string main = s.project;
  s.project = s.path("~/tree");
  REQUIRE(s.jail_sh(commit + "second", {"--snapshot"}));
  s.prepare("mv " + main + " ~/renamed; git -C ~/renamed worktree repair");
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.prepare("git log --format=%s") == "first\n");
}

TEST_CASE("a held file of any size is kept whole") {
  const Scene s;
  REQUIRE(s.jail_sh("seq 3000000 > .envrc"));
  CHECK_FALSE(s.exists(".envrc"));
  CHECK(s.jail({"apply", "--yes", "--", ".envrc"}));
  CHECK(s.host_sh("seq 3000000 | cmp - .envrc"));
}

}  // namespace
}  // namespace jail::test::THIS_FILE
