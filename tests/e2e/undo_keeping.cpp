// What undo keeps: nothing for a run that writes nothing, and all that a run would destroy.

#include <sys/inotify.h>
#include <unistd.h>

#include "support/catch.h"
#include "support/repo_scene.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

const Strings kRecorded = {"--snapshot"};
constexpr const char* kTag = "echo 'Signature: 8a477f597d28d172789f06886806bc55' >";

Strings recorded_with(const Scene& s, const std::string& settings) {
  return {"--snapshot", "-p", s.write("~/p.toml", "[snapshots]\n" + settings)};
}

}  // namespace

TEST_CASE("a run that writes nothing stores nothing, and reads no file of the project") {
  const RepoScene s;
  s.prepare("mkdir -p deep/er; echo x > deep/er/unread.c; git worktree add -q ../side");
  CHECK(s.jail_sh("cat file; git status", kRecorded));
  CHECK(s.host_sh(sys::format("cd ../side; {} --snapshot git status", kJail)));
  CHECK(s.prepare("find ~/.local/state/jail -path '*/snapshots/*' -type f -size +0").empty());

  const sys::Fd watch(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  REQUIRE(::inotify_add_watch(watch.get(), s.path("deep/er/unread.c").c_str(), IN_OPEN) >= 0);
  const auto was_opened = [&] {
    inotify_event event{};
    return ::read(watch.get(), &event, sizeof event) > 0;
  };
  CHECK_THAT(s.jail_sh("echo two > file", kRecorded).err, has("1 file changed"));
  CHECK_FALSE(was_opened());
  CHECK(s.jail_sh("cat deep/er/unread.c", kRecorded));
  CHECK(was_opened());
}

TEST_CASE("an ignored folder named like a cache is restored") {
  const RepoScene s;
  s.prepare("echo data > .gitignore");
  for (const char* name : {"target", "node_modules", "venv", "__pycache__"})
    s.write(sys::format("data/{}/labels.csv", name), "precious\n");
  REQUIRE(s.jail_sh("rm -rf data", kRecorded));
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.prepare("cat data/*/labels.csv | uniq -c | tr -d ' '") == "4precious\n");
}

TEST_CASE(
    "proven caches and listed folders are skipped, unless git tracks them or a profile says") {
  const RepoScene s;
  const std::string each =
      "for d in tagged env node_modules out src/out tracked wanted forged; do ";
  s.prepare(each + "mkdir -p $d; echo old > $d/f; done; git branch out/x; echo {} > package.json;" +
            "touch env/pyvenv.cfg forged/CACHEDIR.TAG; for d in tagged tracked wanted; do " + kTag +
            "$d/CACHEDIR.TAG; done; git add src tracked/f");
  REQUIRE(s.jail_sh(each + "echo new > $d/f; done; git branch -qD out/x",
                    recorded_with(s, "skip = ['out']\ninclude = ['wanted']")));
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.prepare(each + "cat $d/f; done | xargs") == "new new new new old old old old\n");
  CHECK(s.host_sh("git rev-parse out/x"));
}

TEST_CASE("a marker that a run has made exempts nothing, in that run or a later one") {
  const Scene s;
  s.write("data/node_modules/f", "precious\n");
  s.write("app/package.json", "{}");
  const std::string plant =
      GENERATE(std::string(kTag) + "data/CACHEDIR.TAG", std::string("touch data/pyvenv.cfg"),
               std::string("touch t; mv t data/package.json"),
               std::string("ln app/package.json data/pyvenv.cfg; mv data renamed"),
               std::string("mv data/node_modules app"));
  const bool is_one_run = GENERATE(true, false);
  CAPTURE(plant, is_one_run);
  const std::string destroy = "find . -name f -delete";
  if (!is_one_run) REQUIRE(s.jail_sh(plant, kRecorded));
  REQUIRE(s.jail_sh(is_one_run ? plant + "; " + destroy : destroy, kRecorded));
  REQUIRE(s.prepare("find . -name f").empty());
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.prepare("find . -name f | xargs cat") == "precious\n");
}

TEST_CASE("nor does a marker from a run that was not recorded, or from a draft") {
  const Scene s;
  s.write("data/f", "precious\n");
  SECTION("not recorded") { REQUIRE(s.jail_sh("touch data/pyvenv.cfg")); }
  SECTION("a draft") {
    REQUIRE(s.jail_sh("touch data/pyvenv.cfg", {"--draft"}));
    REQUIRE(s.jail({"apply", "--yes"}));
  }
  REQUIRE(s.jail_sh("rm -r data", kRecorded));
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.read("data/f") == "precious\n");
}

TEST_CASE("the user's marker still counts after a run has written it anew") {
  const Scene s;
  s.prepare("mkdir node_modules; echo {} > package.json");
  REQUIRE(s.jail_sh("rm package.json; echo '{ }' > package.json"));
  CHECK_THAT(s.jail_sh("touch node_modules/f g", kRecorded).err, has("1 file added"));
}

TEST_CASE("what is moved into a cache and deleted there is restored") {
  const Scene s;
  s.prepare("mkdir data env; touch env/pyvenv.cfg; echo precious | tee data/f g");
  REQUIRE(s.jail_sh("mv data g env; rm -r env/data env/g", kRecorded));
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.read("data/f") + s.read("g") == "precious\nprecious\n");
}

TEST_CASE("in a project larger than the budget, every deleted source comes back") {
  const Scene s;
  s.prepare(
      "mkdir big src; cd big; seq 2100 | xargs truncate -s 1M; cd ../src;"
      "for i in $(seq 60); do seq $i > $i.c; done");
  const std::string before = s.prepare("cksum src/*");
  REQUIRE(s.jail_sh("rm src/*", kRecorded));
  CHECK(std::stoi(s.prepare("du -sk ~/.local/state/jail")) < 2000);
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.prepare("cksum src/*") == before);
}

TEST_CASE("the budget counts only copies, and beyond it a write fails unless the user has agreed") {
  const Scene s;
  s.prepare(
      "mkdir d; for f in deleted replaced d/moved edited; do head -c 2M /dev/urandom > $f; done");
  const std::string before = s.prepare("cksum deleted replaced d/moved");
  const std::string edited = s.read("edited");
  const std::string script = "rm deleted; echo x > t; mv t replaced; mv d e; echo x >> edited";
  SECTION("by default") {
    const Result run = s.jail_sh(script, recorded_with(s, "budget = '1M'"));
    CHECK_FALSE(run);
    CHECK_THAT(run.err, has("No space left") && has("refused a change to edited") &&
                            has("snapshots.budget") && has("snapshots.allow_loss"));
    CHECK((s.read("edited") == edited));
    CHECK(s.jail({"undo", "--yes"}));
  }
  SECTION("with allow_loss") {
    const Result run = s.jail_sh(script, recorded_with(s, "budget = '1M'\nallow_loss = true"));
    CHECK(run);
    CHECK_THAT(run.err, has("not kept for undo") && has(": edited\n"));
    const Result undone = s.jail({"undo", "--yes"});
    CHECK(undone.code == 1);
    CHECK_THAT(undone.err, has("was not kept: edited\n"));
    CHECK((s.read("edited") == edited + "x\n"));
  }
  CHECK(s.prepare("cksum deleted replaced d/moved") == before);
}

TEST_CASE("a deleted file is kept as it was, whoever still has a way to write to it") {
  const Scene s;
  s.prepare("echo old | tee linked opened; ln linked ~/other");
  Process writer(s.command({"sh", "-c", "exec 3>> opened; echo; read _; echo late >&3"}));
  writer.read_line();
  PausedJail run(s, "rm linked opened", "true", kRecorded);
  writer.finish("\n");
  s.prepare("echo late >> ~/other");
  run.go_on();
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.read("linked") + s.read("opened") == "old\nold\n");
}

TEST_CASE("when the disk fills while recording, the write fails and the space is freed") {
  const Scene s;
  s.prepare("head -c 6M /dev/urandom | tee large > ~/copy; echo old > small");
  const std::string state = s.mkdir("~/.local/state");
  Command command = s.command({"sh", "-c", R"(
    $0 --snapshot sh -c 'echo x > large || echo refused; rm large || echo refused; echo new > small'
    cmp large ~/copy; test $(du -sk ~/.local/state | cut -f1) -lt 500 && echo freed
    $0 undo --yes > /dev/null; cat small)",
                               kJail});
  command.before = with_mounts(sys::format(
      "mount -t tmpfs -o size=4m,mode=755,uid={},gid={} none {}", ::geteuid(), ::getegid(), state));
  const Result result = run(command);
  CHECK(result.out == "refused\nrefused\nfreed\nold\n");
  CHECK_THAT(result.err, has("refused a change to large") && has("free some space"));
}

TEST_CASE("while the disk is full, the command can add files but destroy none") {
  const Scene s;
  s.write("old", "old\n");
  const std::string state = s.mkdir("~/.local/state");
  Command command = s.command({"sh", "-c", R"(
    $0 --snapshot sh -c 'touch ready; until test -e full; do sleep 0.05; done
      rm old || echo refused; echo new > added; touch done; until ! test -e full; do sleep 0.05; done' &
    until test -e ready; do sleep 0.05; done
    cat /dev/zero > ~/.local/state/filler; touch full
    until test -e done; do sleep 0.05; done
    rm ~/.local/state/filler full; wait; ls | xargs
    $0 undo --yes > /dev/null; ls; cat old)",
                               kJail});
  command.before = with_mounts(sys::format(
      "mount -t tmpfs -o size=4m,mode=755,uid={},gid={} none {}", ::geteuid(), ::getegid(), state));
  const Result result = run(command);
  CAPTURE(result);
  CHECK(result.out == "refused\nadded done old ready\nold\nold\n");
}

TEST_CASE("the caches that a run wrote in are named, as undo leaves them") {
  const Scene s;
  s.prepare("mkdir env untouched; touch env/pyvenv.cfg untouched/pyvenv.cfg; echo old > env/f");
  const std::string write = GENERATE("echo new > env/f", "touch env/new", "rm env/f");
  CAPTURE(write);
  CHECK(s.jail_sh("cat env/f", kRecorded).err.empty());
  REQUIRE(s.jail_sh(write + "; touch a b", kRecorded));
  CHECK_THAT(s.jail({"undo", "--yes", "--", "a"}).err, !has("env"));
  const Result undone = s.jail({"undo", "--yes"});
  CHECK(undone);
  CHECK_THAT(undone.err, has("rebuild or reinstall: env\n"));
  CHECK_THAT(s.jail_sh("touch env/last", kRecorded).err, has("not recorded for jail undo: env\n"));
}

}  // namespace jail::test::THIS_FILE
