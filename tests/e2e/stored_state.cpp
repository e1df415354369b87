// Opens and uses everything that the released commit 3fb4237 stores. stored_state/make.py made the
// archive with that commit's binary, and shows what each project went through.

#include <filesystem>
#include <nlohmann/json.hpp>

#include "support/broker_lab.h"
#include "support/catch.h"
#include "support/pty.h"
#include "support/scoped_mount.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

/// The stored home, at the path that it had, since the state names projects by their paths.
struct StoredHome : Scene {
  StoredHome() {
    std::filesystem::remove_all(root);
    root = sys::format("{}/stored", kScratchDir);
    home = project = env["HOME"] = root + "/home";
    env["PATH"] += ":" + home + "/bin";
    projects.emplace(mkdir("~/src"), "64m");
    prepare(sys::format("cd {}/tests/stored_state; python3 restore.py $PWD/3fb4237.tar.gz",
                        kSourceDir));
    // The archive grows older, and a run prunes by age.
    write("~/.config/jail/config.toml",
          "network.allow_private = ['*']\nsnapshots.max_age = 'none'\naudit.keep_days = 36500\n");
  }

  void enter(const std::string& name) { project = path("~/src/" + name); }

  /// Each file of the project with its mode and its content, or a link's target.
  std::string files() const { return prepare(kListFiles); }

  static constexpr const char* kListFiles = R"(
      find . -name .git -prune -o ! -type d -print | LC_ALL=C sort | while read -r name; do
        echo "$name" $(stat -c %a "$name") $(readlink "$name" || cat "$name")
      done)";
  static constexpr const char* kBefore =
      "./.envrc 644 one\n./changed 644 one\n./deleted 644 one\n./folder/old 644 one\n";
  static constexpr const char* kEdited =
      "./.envrc 644 one\n./changed 644 two\n./folder/new 644 new\n./link 777 changed\n"
      "./script 755 true\n./\377 644 odd\n";

  std::optional<ScopedTmpfs> projects;
};

TEST_CASE_METHOD(StoredHome, "stored state: a run and an undo are shown, and can be undone") {
  enter("recorded");
  CHECK(jail({"--snapshot", "true"}));  // It reads the cached tree, and prunes.
  CHECK_THAT(jail({"changes", "--all"}).out, has("edit") && has("mistake") && has("43f137cd9643"));
  CHECK_THAT(jail({"changes", "edit", "--patch"}).out, has("-one\n+two\n") && has("folder/old"));
  REQUIRE(files() == kEdited);

  CHECK(jail({"undo", "--yes", "edit"}));
  CHECK(files() == kBefore);
  CHECK(prepare("git fsck --no-dangling; git status --porcelain; git log --format=%s") ==
        "first\n");
  CHECK(jail({"undo", "--yes", "43f137cd9643"}));  // The undo of the run called "mistake".
  CHECK(read("undone") == "kept\n");
}

TEST_CASE_METHOD(StoredHome, "stored state: a hidden file in a record is not printed, and can go") {
  enter("recorded");
  write(".jail.toml", "filesystem.hide = ['changed']\n");
  CHECK_THAT(jail({"changes", "edit", "--patch"}).out,
             has("changed is changed: it holds secrets") && !has("+two") && has("+new"));

  // The step in the changelog.
  prepare("rm -r .jail.toml ~/.local/state/jail/projects/*/snapshots");
  CHECK(jail_sh("echo three > changed", {"--snapshot"}));
  CHECK(jail({"undo", "--yes"}));
  CHECK(read("changed") == "two\n");
}

TEST_CASE_METHOD(StoredHome,
                 "stored state: held changes are shown, and can be applied or dropped") {
  enter("held");
  CHECK_THAT(jail({"changes", "plant", "--patch"}).out, has("-one\n+two\n") && has("planted"));
  REQUIRE(files() == kBefore);
  const bool accept = GENERATE(true, false);
  CHECK(jail({accept ? "apply" : "discard", "--yes", "plant"}));
  CHECK(read(".envrc") == (accept ? "two\n" : "one\n"));
  CHECK(host_sh("git config core.pager").out == (accept ? "planted\n" : ""));
  CHECK_THAT(jail({"changes", "--all"}).out, !has("held"));
}

TEST_CASE_METHOD(StoredHome, "stored state: the guard's contents move to the shared store") {
  enter("held");
  REQUIRE(host_sh("ls ~/.local/state/jail/projects/held-*/objects/*"));
  CHECK(jail_sh("echo other > .exrc", {"--name", "other"}));
  CHECK(jail({"discard", "--yes", "other"}));  // It prunes the store.
  CHECK_FALSE(host_sh("ls ~/.local/state/jail/projects/held-*/objects"));
  CHECK_THAT(jail({"changes", "plant", "--patch"}).out, has("-one\n+two\n") && has("planted"));
}

TEST_CASE_METHOD(StoredHome,
                 "stored state: a work tree's contents move to its repository's store") {
  // The project becomes a linked work tree before jail first sees it.
  enter("recorded");
  prepare(R"(
      git clone -q . ../main; git -C ../main worktree add -q ../linked/recorded
      rm -rf .git; mv ../linked/recorded/.git .; git -C ../main worktree repair ../recorded)");
  CHECK_THAT(jail({"changes", "edit", "--patch"}).out, has("-one\n+two\n"));
  CHECK_FALSE(host_sh("ls ~/.local/state/jail/projects/recorded-*/snapshots/objects"));
  enter("main");
  CHECK(jail_sh("echo other > .exrc"));
  CHECK(jail({"discard", "--yes"}));  // It prunes the store.
  enter("recorded");
  CHECK(jail({"undo", "--yes", "edit", "--", "changed", "deleted"}));
  CHECK(read("changed") + read("deleted") == "one\none\n");
}

TEST_CASE_METHOD(StoredHome, "stored state: once it has been opened, it follows a rename") {
  enter("recorded");
  CHECK(jail({"changes", "--all"}));
  prepare("mv ../recorded ../renamed");
  enter("renamed");
  CHECK(jail({"undo", "--yes", "edit"}));
  CHECK(files() == kBefore);
}

TEST_CASE_METHOD(StoredHome, "stored state: guarded content that was committed inside stays held") {
  enter("held");
  CHECK_THAT(jail_sh("git show side:.envrc > .envrc").err, has("held for review: .envrc"));
  CHECK(read(".envrc") == "one\n");
  // Without that list, content from a commit that was there before the run passes.
  prepare("rm ~/.local/state/jail/projects/held-*/unreviewed");
  CHECK(jail_sh("git show side:.envrc > .envrc"));
  CHECK(read(".envrc") == "three\n");
}

TEST_CASE_METHOD(StoredHome, "stored state: a draft is shown, resumed and applied") {
  const bool is_overlay = GENERATE(true, false);
  const bool resume = GENERATE(true, false);
  CAPTURE(is_overlay, resume);
  enter(is_overlay ? "drafted" : "copied");
  const std::string name = is_overlay ? "idea" : "copy";
  CHECK_THAT(jail({"changes", name, "--patch"}).out, has("-one\n+two\n") && has("folder/old"));
  if (resume) CHECK(jail_sh(kListFiles, {"--draft", "--name", name}).out == kEdited);
  REQUIRE(files() == kBefore);

  CHECK(jail({"apply", "--yes", name}));
  CHECK(files() == kEdited);
  CHECK(prepare("git fsck --no-dangling; git log --format=%s") ==
        (is_overlay ? "second\nfirst\n" : "first\n"));
}

TEST_CASE_METHOD(StoredHome, "stored state: a named snapshot is forked, and a fork goes on") {
  enter("forked");
  const std::string look = "cat changed ~/memory; ls";
  CHECK(jail_sh(look, {"--draft", "--name", "branch"}).out ==
        "three\norigin\nbranch\nchanged\nfolder\n");

  // The snapshot has the project, the draft's files and the home as they were.
  CHECK(jail({"discard", "--yes", "origin"}));
  write("later", "");
  CHECK(jail_sh("rm ~/memory"));
  CHECK(jail({"fork", "ready", "--name", "new", "--", "sh", "-c",
              "seen=$(" + look + "); echo $seen > seen"}));
  CHECK(jail({"wait", "new"}));
  CHECK(jail({"apply", "--yes", "new"}));
  CHECK(files() ==
        "./.envrc 644 one\n./changed 644 two\n./folder/old 644 one\n./later 644\n"
        "./seen 644 two origin changed folder\n");
}

TEST_CASE_METHOD(StoredHome, "stored state: a run that was killed is settled, and can be undone") {
  enter("killed");
  REQUIRE(read(".mcp.json") == "two\n");
  const Result shown = jail({"changes", "victim"});
  CHECK_THAT(shown.err, has("from a run that was killed: .mcp.json"));
  CHECK_THAT(shown.out, has("changed"));
  CHECK_FALSE(exists(".mcp.json"));
  CHECK(jail({"undo", "--yes", "victim"}));
  CHECK(files() == kBefore);
}

TEST_CASE_METHOD(StoredHome, "stored state: trust and saved grants hold") {
  enter("granted");
  CHECK(jail_sh("echo $FROM_PROJECT; cat ~/notes/note").out == "trusted\nnote\n");
  CHECK(jail({"why", "saved.test"}));
  CHECK(jail({"trust", "--revoke"}));
  CHECK(jail({"allow", "--revoke", "saved.test"}));
  CHECK(jail({"allow", "--revoke", path("~/notes")}));
  CHECK(jail_sh("echo $FROM_PROJECT; cat ~/notes/note").out == "\n");
  CHECK_FALSE(jail({"why", "saved.test"}));
}

TEST_CASE_METHOD(StoredHome, "stored state: each private home has its files") {
  enter("granted");
  CHECK(jail_sh("cat ~/memory").out == "full\n");
  CHECK(jail_sh("cat ~/memory", {"--isolation", "landlock"}).out == "landlock\n");
  CHECK(jail({"-p", "acme", "acme", "cat ~/memory"}).out == "agent\n");
}

TEST_CASE_METHOD(StoredHome, "stored state: what was decided about secret files holds") {
  enter("granted");
  CHECK_THAT(Pty(jailed({"-p", "acme", "acme", "cat .env"})).finish().out,
             has("secret") && !has("Let acme"));
  // A file that is known as a secret stays hidden if the index comes to name it.
  prepare("git update-index --add --cacheinfo 100644,$(git rev-parse HEAD:changed),.env");
  CHECK(jail({"cat", ".env"}).out.empty());
  prepare("rm ~/.local/state/jail/projects/granted-*/secrets");
  CHECK(jail({"cat", ".env"}).out == "secret\n");
}

TEST_CASE_METHOD(StoredHome, "stored state: a login that was made inside is brokered") {
  enter("granted");
  const MockService service(*this, {"a.test", "b.test"});
  const Result used = jail_sh(R"sh(
      token=$(sed -n 's/.*"access": "\([^"]*\).*/\1/p' ~/.acme/login.json); echo $token
      curl -s -H "Authorization: Bearer $token" https://a.test/echo)sh",
                              {"-p", "login"});
  CHECK_THAT(used.out, has("jailplaceholder") && !has("real-"));
  CHECK_THAT(service.last(), has("Bearer real-inside-access-token-1"));
}

TEST_CASE_METHOD(StoredHome, "stored state: sessions are listed, with their ends and their logs") {
  enter("granted");
  std::map<std::string, std::string> states;
  for (const auto& session : nlohmann::json::parse(jail({"sessions", "--all", "--json"}).out))
    states[session.at("name")] = session.at("state");
  CHECK(states.size() == 10);
  CHECK(states["edit"] == "ended");
  CHECK(states["victim"] == "dead");
  CHECK(jail({"wait", "detached"}).code == 3);
  CHECK_THAT(jail({"capture", "detached"}).out, has("last words"));
  CHECK_THAT(jail({"log", "detached"}).out, has("echo last words"));

  for (const auto& [name, state] : states) {
    CAPTURE(name);
    CHECK(static_cast<bool>(jail({"log", "--verify", name})) == (state == "ended"));
  }
  prepare("sed -i s/words/wordz/ " + jail({"log", "--path", "detached"}).out);
  CHECK_FALSE(jail({"log", "--verify", "detached"}));
}

}  // namespace
}  // namespace jail::test::THIS_FILE
