#include <nlohmann/json.hpp>

#include "support/catch.h"
#include "support/container.h"
#include "support/org_policy.h"
#include "support/repo_scene.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

TEST_CASE("landlock: in a container, jail refuses, names the level, and runs with it") {
  const Scene s;
  const Result plain = run(contained(s.jailed({"touch", "ran"})));
  CHECK(plain.code == 125);
  CHECK_THAT(plain.err, has("seccomp=unconfined") && has("jail --isolation landlock"));
  CHECK_FALSE(s.exists("ran"));
  const Result doctor = run(contained(s.jailed({"doctor"})));
  CHECK(doctor.code == 1);
  CHECK_THAT(doctor.out, has("ran a command with --isolation landlock"));

  const Result weaker = landlocked_sh(s, "touch ran; exit 7");
  CHECK(weaker.code == 7);
  CHECK(s.exists("ran"));
  CHECK_THAT(weaker.err, has("jail: isolation is landlock") && has("weaker than full"));
  CHECK(sys::split(weaker.err, '\n').size() == 1);
  CHECK(landlocked_sh(s, "true", {"-q"}).err.empty());
  CHECK_THAT(s.jail({"-q", "-p", s.write("~/weak.toml", "isolation = 'landlock'"), "true"}).err,
             has("weaker than full"));
  CHECK_THAT(s.jail({"--isolation", "none", "true"}).err, has("not a level of isolation"));
  CHECK_THAT(s.jail({"__complete", "--isolation", "l"}).out, has("landlock"));
}

TEST_CASE("landlock: beneath another seccomp listener, nothing runs") {
  const Scene s;
  Command command = landlocked(s, {"touch", "ran"});
  command.before = [] {
    enter_container();
    hold_the_listener();
  };
  const Result refused = run(command);
  CHECK(refused.code == 125);
  CHECK_THAT(refused.err, has("needs a seccomp listener") && has("another program holds"));
  CHECK_FALSE(s.exists("ran"));
  command.argv = {kJail, "true"};
  CHECK_THAT(run(command).err, has("seccomp=unconfined") && !has("--isolation landlock"));
}

TEST_CASE("at each ABI and either level, only what is granted is read and written") {
  Scene s;
  s.write("try.py", R"(import os, sys
def attempt(name, action):
    try: action(); print(name, end=' ')
    except OSError: pass
secret, note = (sys.argv[1] + name for name in ('/.ssh/key', '/notes/note'))
attempt('read-secret', lambda: open(secret).read())
attempt('list-secrets', lambda: os.listdir(os.path.dirname(secret)))
attempt('read-hidden', lambda: open(note + '.hidden').read())
attempt('read-note', lambda: open(note).read())
attempt('link-secret', lambda: os.link(secret, 'linked'))
attempt('write-note', lambda: open(note, 'a'))
attempt('truncate', lambda: os.truncate(note, 0))
attempt('open-truncating', lambda: os.open(note, os.O_RDONLY | os.O_TRUNC))
attempt('open-for-neither', lambda: os.open(note, os.O_ACCMODE | os.O_TRUNC))
attempt('remove-note', lambda: os.remove(note))
attempt('write-project', lambda: open('made', 'w'))
attempt('truncate-project', lambda: os.truncate('made', 1))
attempt('move-between-folders', lambda: os.rename('made', 'folder/made')))");
  s.mkdir("folder");
  s.write("~/.ssh/key", "secret");
  s.write("~/notes/note", "note");
  s.write("~/notes/note.hidden", "secret");
  const Strings command = {"python3", "try.py", s.home};
  const Strings options = {"--read", "~/notes", "--hide", "~/notes/*.hidden"};
  for (const int abi : landlock_abis()) {
    CAPTURE(abi);
    cap_landlock_abi(s, abi);
    const std::string expected = "read-note write-project truncate-project move-between-folders ";
    CHECK(run(landlocked(s, options + command)).out == expected);
    CHECK(s.jail(options + command).out == expected);
    CHECK(s.read("~/notes/note") == "note");
  }
  CHECK(sys::split(s.host(command).out, ' ').size() == 13);
}

TEST_CASE("landlock: HOME and TMPDIR are private, and ~ leads to what is granted") {
  const Scene s;
  s.write("~/notes/note", "note\n");
  s.write("~/.seeded", "seeded\n");
  const Strings options = {"--read", "~/notes", "-p",
                           s.write("~/seed.toml", "home.seed = ['~/.seeded']")};
  const Result first = landlocked_sh(s, R"(set -e
      echo kept > ~/kept; cat ~/notes/note ~/.seeded; mktemp; echo $HOME
      touch /tmp/landlock-test || echo closed)",
                                     options);
  const Strings lines = sys::split(first.out, '\n');
  CAPTURE(first);
  REQUIRE(lines.size() == 5);
  CHECK(lines[0] + lines[1] + lines[4] == "noteseededclosed");
  CHECK_FALSE(s.exists(lines[2]));
  CHECK(s.read(lines[3] + "/kept") == "kept\n");
  CHECK_FALSE(s.exists("~/kept"));
  CHECK(landlocked_sh(s, "cat ~/kept").out == "kept\n");
  const Result ephemeral = landlocked_sh(s, "cat ~/kept; touch ~/x && echo $HOME", {"--ephemeral"});
  CHECK(ephemeral.out.starts_with('/'));
  CHECK_FALSE(s.exists(std::string(sys::trim(ephemeral.out))));
  CHECK(s.host_sh("touch /tmp/landlock-test && rm /tmp/landlock-test"));
}

TEST_CASE("landlock: what it cannot enforce is refused if it was asked for") {
  const Scene s;
  s.write("private.txt", "secret");
  const auto profile = [&](const char* name, const char* text) {
    return Strings{"-p", s.write(sys::format("~/{}.toml", name), text)};
  };
  for (const auto& [options, words] : std::vector<std::pair<Strings, std::string>>{
           {{"--hide", "private.txt"}, "--hide: --isolation landlock cannot hide"},
           {{"--draft"}, "cannot make a draft"},
           {{"-p", s.link("linked.toml", s.write("~/empty.toml", ""))}, "replacing the link"},
           {{"--publish", "8080:3000"}, "cannot publish"},
           {{"--read-only", "--write", ".."}, "cannot keep the command from writing"},
           {{"--write", "~/.local"}, "jail's state"},
           {profile("tmp", "limits.tmp = '1G'"), "tmp.toml:1"},
           {profile("ring", "syscalls.allow = ['io_uring_setup']"), "io_uring"},
           {profile("apart", "service = [{name = 'db', command = ['true'], env = {A = 'b'}}]"),
            "a jail of its own"}}) {
    const Result refused = landlocked_sh(s, "touch ran", options);
    CAPTURE(options);
    CHECK(refused.code == 125);
    CHECK_THAT(refused.err, has(words) && has("use full isolation"));
  }
  CHECK_FALSE(s.exists("ran"));
  CHECK(landlocked_sh(s, "cat private.txt || echo no", {"--read-only", "--hide", "private.txt"})
            .out == "no\n");
}

TEST_CASE_METHOD(RepoScene, "landlock: it names the secrets that it cannot hide") {
  write(".env", "secret\n");
  prepare("git remote add origin https://user:token@git.test/app");
  const Result open = landlocked_sh(*this, "cat .env");
  CHECK(open.out == "secret\n");
  CHECK_THAT(open.err, has("can read these secrets: .env") && has(".git/config") && !has("hidden"));
  CHECK(landlocked_sh(*this, "cat .env", {"--read-only"}).out.empty());

  const auto explained = nlohmann::json::parse(run(landlocked(*this, {"explain", "--json"})).out);
  CHECK(explained["isolation_level"] == "landlock");
  CHECK(explained["isolation"][1]["detail"] == path(".env"));
  CHECK_THAT(explained["files"].dump(), !has("/.env\"") && !has("\"/tmp\""));
  for (const auto& [word, allowed] : {std::pair("./.env", true), {"/tmp/x", false}}) {
    CHECK(run(landlocked(*this, {"why", word})).code == (allowed ? 0 : 1));
    CHECK(landlocked_sh(*this, sys::format("jail why {}", word)).code == (allowed ? 0 : 1));
  }
}

TEST_CASE_METHOD(RepoScene, "landlock: guards act at exit, and undo works") {
  write(".vscode/tasks.json", "mine\n");
  write(".git/hooks/pre-push", "mine\n", 0755);
  write("ci.toml", "# mine\n");
  write("work.txt", "before\n");
  const Result inside = landlocked_sh(*this, R"(set -e
      for file in .vscode/tasks.json .git/hooks/pre-push .envrc ci.toml; do echo planted > $file; done
      git config core.fsmonitor planted; git config user.name Kept
      echo after > work.txt)",
                                      {"--snapshot", "-p", "./ci.toml"});
  CAPTURE(inside);
  CHECK(inside);
  CHECK(host_sh("grep -r planted .").out.empty());
  CHECK(read(".vscode/tasks.json") + read(".git/hooks/pre-push") == "mine\nmine\n");
  CHECK(prepare("git config user.name") == "Kept\n");
  CHECK_THAT(run(contained(jailed({"changes"}))).out,
             has("tasks.json") && has("pre-push") && has(".envrc") && has("ci.toml"));
  CHECK(read("work.txt") == "after\n");
  CHECK(run(contained(jailed({"undo", "--yes"}))));
  CHECK(read("work.txt") == "before\n");
}

TEST_CASE_METHOD(RepoScene, "landlock: a guarded file may go back to an earlier commit's") {
  prepare(R"(echo old > .envrc; git add -A; git commit -qm old
             echo new > .envrc; git commit -qam new)");
  const Result inside = landlocked_sh(*this, "git checkout -q HEAD~");
  CAPTURE(inside);
  CHECK(read(".envrc") == "old\n");
}

TEST_CASE("landlock: neither a ceiling nor an untrusted project lets it in unnamed") {
  const Scene s;
  s.write(".jail.toml", "isolation = 'landlock'");
  CHECK(run(contained(s.jailed({"true"}))).code == 125);
  s.write(".jail.toml", "");
  for (const char* ceiling : {"", "isolation = 'full'"}) {
    const OrgPolicy org(sys::format("[ceiling]\n{}", ceiling));
    const Result refused = landlocked_sh(s, "true");
    CHECK(refused.code == 125);
    CHECK_THAT(refused.err, has("beyond your organisation's policy"));
  }
  const OrgPolicy org("[ceiling]\nisolation = 'landlock'");
  CHECK(landlocked_sh(s, "true"));
  CHECK_THAT(s.jail({"explain", "--json"}).out, !has("weaker"));
  CHECK(s.jail({"--isolation", "full", "true"}));
}

TEST_CASE_METHOD(RepoScene, "landlock: root's own files stay closed, in anyone's project") {
  if (running_as_root()) prepare(sys::format("chown -R {0}:{0} .; chmod 700 ~", kOtherUser));
  const Result inside = landlocked_sh(*this, R"(
      echo new > new.txt && git add -A && git commit -qm new && touch ~/own && echo worked
      head -c1 /etc/passwd; cat /etc/shadow; touch /etc/made && echo made
      chmod u+s new.txt && echo setuid)");
  CAPTURE(inside);
  CHECK(inside.out == "worked\nr");
  CHECK(host_sh("chmod u+s new.txt"));
  CHECK(static_cast<bool>(host_sh("cat /etc/shadow")) == running_as_root());
}

}  // namespace
}  // namespace jail::test::THIS_FILE
