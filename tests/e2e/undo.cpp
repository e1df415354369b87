#include <csignal>

#include "support/catch.h"
#include "support/pty.h"
#include "support/repo_scene.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

const Strings kRecorded = {"--snapshot"};

}  // namespace

TEST_CASE("a run's changes are summed up, shown and undone") {
  const RepoScene s;
  s.prepare(
      "echo ignored > .gitignore; echo old > ignored; echo gone > untracked; ln -s file link");
  const Result run = s.jail_sh(
      "echo new > ignored; rm untracked; echo x > added; chmod +x file; ln -sfn x link", kRecorded);
  CHECK(run.err ==
        "jail: 1 file added, 3 changed, 1 deleted (see: jail changes; revert: jail undo)\n");
  CHECK_THAT(s.jail({"changes"}).out, has("added    added") && has("deleted  untracked"));
  CHECK_THAT(s.jail({"changes", "--patch"}).out, has("-old\n+new\n") && has("is executable file"));

  const Result unasked = s.jail({"undo"});
  CHECK(unasked.code == 125);
  CHECK_THAT(unasked.out, has("To revert") && has("ignored"));
  CHECK(s.jail({"undo", "--yes", "--", "ignored"}));
  CHECK(s.read("ignored") + s.read("added") == "old\nx\n");
  Pty terminal(s.jailed({"undo"}));
  terminal.expect("undo these?");
  terminal.type("y\n");
  CHECK(terminal.finish());
  CHECK(s.prepare("ls; cat untracked link; stat -c %a file") ==
        "file\nignored\nlink\nuntracked\ngone\none\n644\n");
}

TEST_CASE("agents are recorded by default, and a run that changes nothing is silent") {
  RepoScene s;
  s.write("~/bin/acme", "#!/bin/sh\ntouch file; git status -s; test -z \"$1\" || rm $1\n", 0755);
  s.write("~/.config/jail/profiles/acme.toml", "command.names = ['acme']\n");
  s.env["PATH"] += ":" + s.path("~/bin");
  CHECK(s.jail({"-p", "acme", "acme"}).err.empty());
  CHECK(s.jail({"undo", "--yes"}).code == 1);
  CHECK_THAT(s.jail({"-p", "acme", "acme", "file"}).err, has("1 file deleted"));
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.jail({"-p", "acme", "--no-snapshot", "acme", "file"}).err.empty());
  CHECK(s.jail({"touch", "other"}).err.empty());
}

TEST_CASE("rm -rf of everything, .git included, is undone") {
  const RepoScene s;
  s.prepare(
      "mkdir -p src node_modules/x; echo {} > package.json; echo a > src/a; git add src; git "
      "commit -qm a; git gc -q; echo "
      "b > src/a; git stash -q; echo c > new");
  const std::string before = s.prepare("git status -s | grep -v node_; git log --all --format=%H");
  s.jail_sh("rm -rf .[!.]* *", kRecorded);
  REQUIRE_FALSE(s.host_sh("git log"));
  const Result undone = s.jail({"undo", "--yes"});
  CHECK(undone);
  CHECK_THAT(undone.err, has("rebuild or reinstall: node_modules"));
  CHECK(s.host_sh("git fsck --strict"));
  CHECK(s.prepare("git status -s; git log --all --format=%H") == before);
}

TEST_CASE("undo leaves what the user has changed since, unless forced") {
  const RepoScene s;
  s.jail_sh("echo theirs | tee file other; mkdir d; echo theirs > d/a", kRecorded);
  s.prepare("echo mine | tee file d/mine");
  const Result undone = s.jail({"undo", "--yes"});
  CHECK(undone.code == 1);
  CHECK_THAT(undone.err, has("conflict") && has(": file\n"));
  CHECK(s.prepare("ls . d; cat file") == ".:\nd\nfile\n\nd:\nmine\nmine\n");
  CHECK(s.jail({"undo", "--yes", "--force"}));
  CHECK(s.read("file") == "one\n");
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.read("file") == "mine\n");
}

TEST_CASE("undo takes a commit back, but never out from under the user's") {
  const RepoScene s;
  s.jail_sh("echo two > file; git commit -qam second", kRecorded);
  SECTION("git status has only refreshed the index") {
    s.prepare("touch file; git status");
    CHECK(s.jail({"undo", "--yes"}));
    CHECK(s.prepare("git log --format=%s; git status -s") == "first\n");
  }
  SECTION("the user has committed on top") {
    s.prepare("git commit -q --allow-empty -m third");
    CHECK(s.jail({"undo", "--yes"}).code == 1);
    CHECK(s.prepare("git log --format=%s") == "third\nsecond\nfirst\n");
  }
  SECTION("the user has put a branch on it") {
    s.prepare("git branch keep");
    CHECK(s.jail({"undo", "--yes"}));
    CHECK(s.prepare("git log --format=%s keep") == "second\nfirst\n");
  }
  CHECK(s.host_sh("git fsck --strict"));
}

TEST_CASE("undo leaves a repository whole, whatever was done to it") {
  const RepoScene s;
  SECTION("its pack is larger than the budget, and the run repacked") {
    s.prepare("head -c 2M /dev/urandom > large; git add large; git commit -qm large; git gc -q");
    s.jail_sh("mv large moved; git commit -q --allow-empty -m more; git gc -q",
              {"--snapshot", "-p", s.write("~/p.toml", "snapshots.budget = '1M'")});
    CHECK(s.jail({"undo", "--yes"}));
    CHECK(s.prepare("ls; git status -s; git log --format=%s") == "file\nlarge\nlarge\nfirst\n");
  }
  SECTION("the user has staged a blob that the run made") {
    s.jail_sh("echo two > file; git stash -q; git stash pop -q", kRecorded);
    s.prepare("git add file");
    CHECK(s.jail({"undo", "--yes"}));
  }
  SECTION("both have packed the refs") {
    s.jail_sh("git gc -q", kRecorded);
    s.prepare("git commit -q --allow-empty -m mine; git gc -q");
    s.jail({"undo", "--yes"});
    CHECK(s.prepare("git log -1 --format=%s") == "mine\n");
  }
  CHECK(s.host_sh("git fsck --strict && git log --stat"));
}

TEST_CASE("undo does not bring back what another run had planted") {
  const RepoScene s;
  PausedJail planter(s, "echo planted > .envrc");
  PausedJail recorded(s, "echo two > file", "true", kRecorded);
  planter.go_on();
  recorded.go_on();
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.prepare("ls -A; cat file") == ".git\nfile\none\n");
}

TEST_CASE("in a linked work tree, undo leaves the other work trees' commits") {
  RepoScene s;
  s.prepare("git worktree add -q ../side");
  s.project = s.path("~/src/side");
  PausedJail run(s, "git commit -q --allow-empty -m inside", "true", kRecorded);
  s.prepare("git -C ../app commit -q --allow-empty -m beside");
  run.go_on();
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.prepare("git log --format=%s side; git log --format=%s main") ==
        "first\nbeside\nfirst\n");
  CHECK(s.host_sh("git fsck --strict"));
}

TEST_CASE("undo writes through no link, and restores no setuid bit") {
  const RepoScene s;
  s.prepare("mkdir d ~/outside; echo a > d/a; cp /bin/true tool; chmod 4755 tool");
  s.jail_sh("rm d/a tool", kRecorded);
  s.prepare("rmdir d; ln -s ~/outside d");
  CHECK(s.jail({"undo", "--yes", "--force"}).code == 1);
  CHECK(s.prepare("ls ~/outside; stat -c %a tool") == "755\n");
}

TEST_CASE("a path longer than the kernel takes at once is undone, drafted and applied") {
  const RepoScene s;
  const std::string deep =
      "/usr/bin/python3 -c \"import os\nfor _ in range(21): os.makedirs('n' * 200, exist_ok=True); "
      "os.chdir('n' * 200)\n";
  const auto write = [&](const std::string& text) {
    return deep + "open('f', 'w').write('" + text + "')\"";
  };
  const std::string read = deep + "print(open('f').read())\"";
  s.prepare(write("first"));
  const Strings shown = {"--unhide", "*"};  // No secret that deep could be masked.
  CHECK(s.jail_sh(write("second"), shown + kRecorded));
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.jail_sh(write("third"), shown + Strings{"--draft"}));
  CHECK(s.prepare(read) == "first\n");
  CHECK(s.jail({"apply", "--yes"}));
  CHECK(s.prepare(read) == "third\n");
}

TEST_CASE("a killed run can be undone, and the command cannot reach the snapshot") {
  const RepoScene s;
  PausedJail run(s, "echo new > file; rm -rf ~/.local/state/jail 2> /dev/null", "true",
                 {"--snapshot", "--write", s.mkdir("~/.local")});
  CHECK_THAT(s.jail({"changes"}).out, has("changed  file"));
  CHECK(s.jail({"undo", "--yes"}).code == 125);
  run.signal(SIGKILL);
  run.finish();
  CHECK(eventually([] { return processes_with("echo paused").empty(); }));
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.read("file") == "one\n");
}

TEST_CASE("old records go by size and by age, but not while another run needs their content") {
  const RepoScene s;
  const std::string limit = GENERATE("max_size = '2M'", "max_age = '1ms'");
  const Strings options = {"--snapshot", "-p", s.write("~/p.toml", "snapshots." + limit)};
  s.write("kept", "first\n");
  PausedJail slow(s, "echo second > kept", "true", options);
  for (int run = 0; run < 6; ++run) REQUIRE(s.jail_sh("head -c 1M /dev/urandom > data", options));
  CHECK(std::stoi(s.prepare("du -sk ~/.local/state/jail/projects/*/snapshots")) < 5000);
  slow.go_on();
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.read("kept") == "first\n");
}

TEST_CASE("a project that is no longer used is pruned by its own settings, and by jail clean") {
  RepoScene s;
  const Strings brief = {"--snapshot", "-p", s.write("~/p.toml", "snapshots.max_age = '1ms'")};
  const auto is_stored = [&](const std::string& text) {
    return bool(s.host_sh("grep -rqx " + text + " ~/.local/state/jail/projects/*/snapshots"));
  };
  const auto work_in = [&](const std::string& name, const Strings& options) {
    s.project = s.mkdir("~/src/" + name);
    s.prepare(sys::format("echo {0}-bulk > bulk; echo {0}-old > edited", name));
    REQUIRE(s.jail_sh("rm bulk", options));
    // While the store is locked, the run does not prune it.
    const std::string lock = s.prepare("echo -n ~/.local/state/jail/projects/" + name + "-*");
    REQUIRE(s.host(Strings{"flock", "--shared", lock + "/snapshots/lock", kJail} + options +
                   Strings{"sh", "-c", "echo new > edited"}));
  };
  work_in("patient", kRecorded);
  work_in("left", brief);
  CHECK(is_stored("left-bulk"));
  CHECK(eventually([&] {
    work_in("busy", brief);
    return !is_stored("left-bulk");
  }));
  CHECK((is_stored("left-old") && is_stored("patient-bulk")));

  CHECK(s.jail_sh("echo drafted > edited", {"--draft"}));
  CHECK_THAT(s.jail({"clean", "--older-than", "0", "--yes"}).out, has("undo"));
  CHECK_FALSE((is_stored("left-old") || is_stored("patient-bulk")));
  CHECK(s.jail({"undo", "--yes"}).code == 1);
  CHECK_THAT(s.jail({"changes", "--patch"}).out, has("-new\n+drafted\n"));
}

TEST_CASE("a record of a later format, or with damaged content, changes nothing") {
  const RepoScene s;
  s.jail_sh("echo two > file", kRecorded);
  const std::string store = "cd ~/.local/state/jail/projects/*/snapshots; ";
  s.prepare(store + "echo bad > $(grep -rlx one objects)");
  CHECK_THAT(s.jail({"undo", "--yes"}).err, has("damaged"));
  s.prepare(store + "sed -i '1s/ 2$/ 3/' records/*");
  CHECK_THAT(s.jail({"undo", "--yes"}).err, has("upgrade jail"));
  CHECK(s.read("file") == "two\n");
}

}  // namespace jail::test::THIS_FILE
