// A record holds what the run did and nothing else, and undo takes back only that.

#include <csignal>

#include "support/catch.h"
#include "support/repo_scene.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

const Strings kRecorded = {"--snapshot"};
constexpr const char* kTree =
    "find . -printf '%p %y %m %l\\n' | sort; find . -type f | sort | xargs -r cksum";

/// The kinds and paths that `jail changes` lists, without its title.
std::string listed(const Scene& s, const Strings& words = {}) {
  const Result result = s.jail(Strings{"changes"} + words);
  REQUIRE(result);
  Strings rows;
  for (const auto& line : sys::split(result.out, '\n')) {
    if (!line.ends_with(':')) rows.push_back(sys::join(sys::split(line, ' '), " "));
  }
  return sys::join(rows, "; ");
}

/// The recorder has seen the close once another process can read what it left.
void await_recorded(const Scene& s, const std::string& text) {
  REQUIRE(eventually([&] {
    return bool(
        s.host_sh("grep -rqx " + text + " ~/.local/state/jail/projects/*/snapshots/journals"));
  }));
}

void kill_jail(PausedJail& run) {
  run.signal(SIGKILL);
  run.finish();
  REQUIRE(eventually([] { return processes_with("echo paused").empty(); }));
}

}  // namespace

TEST_CASE("what the user does during a run is neither listed nor undone") {
  const Scene s;
  s.prepare("echo old | tee edited gone users-edited users-gone");
  PausedJail run(s, "echo new | tee edited added > /dev/null; rm gone; touch tmp; rm tmp", "true",
                 kRecorded);
  s.prepare("echo mine | tee users-edited users-added; rm users-gone; mkdir users-folder");
  const std::string expected = "added added; changed edited; deleted gone";
  CHECK(listed(s) == expected);
  SECTION("the run ends") {
    CHECK_THAT(run.go_on().err, has("1 file added, 1 changed, 1 deleted"));
  }
  SECTION("the run is killed") {
    kill_jail(run);
    s.prepare("echo mine > users-later; rm users-later; echo mine >> users-added");
  }
  CHECK(listed(s) == expected);
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.prepare("ls; cat edited gone users-edited") ==
        "edited\ngone\nusers-added\nusers-edited\nusers-folder\nold\nold\nmine\n");
  CHECK(s.prepare("ls ~/.local/state/jail/projects/*/snapshots/journals").empty());
}

TEST_CASE("runs side by side each have their own changes, also within one file") {
  const Scene s;
  s.prepare("seq 100 > shared");
  PausedJail first(s, "sed -i 1s/.*/first/ shared; touch a", "true",
                   {"--snapshot", "--name", "one"});
  PausedJail second(s, "sed -i 99s/.*/second/ shared; touch b", "true",
                    {"--snapshot", "--name", "two"});
  CHECK(listed(s, {"one"}) == "added a; changed shared");
  CHECK(listed(s, {"two"}) == "added b; changed shared");
  first.go_on();
  second.go_on();
  CHECK_THAT(s.jail({"changes", "--patch", "one"}).out, has("+first") && !has("second"));
  CHECK(s.jail({"undo", "--yes", "one"}));
  CHECK(s.prepare("ls; sed -n '1p;99p' shared") == "b\nshared\n1\nsecond\n");
  CHECK(s.jail({"undo", "--yes", "two"}));
  CHECK(s.host_sh("seq 100 | cmp - shared"));
}

TEST_CASE("in a file that the user has edited too, only the run's hunks are reversed") {
  const Scene s;
  s.prepare("seq 100 > f");
  const std::string how =
      GENERATE("sed -i $1 f", "sed $1 f > /tmp/f.$$; cat /tmp/f.$$ > f; rm /tmp/f.$$");
  const std::string edit = "edit() { " + how + "; }; edit ";
  const bool edits_again = GENERATE(false, true);
  CAPTURE(how, edits_again);
  PausedJail run(s, edit + "10s/.*/run/", edits_again ? "edit 30s/.*/run/; chmod +x f" : "true",
                 kRecorded);
  await_recorded(s, "run");
  s.prepare(edit + "20s/.*/during/");
  run.go_on();
  s.prepare(edit + "40s/.*/since/");
  CHECK_THAT(s.jail({"changes", "--patch"}).out, has("+run") && !has("+during") && !has("since"));
  const std::string both = s.read("f");
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.read("f") == s.prepare("seq 100 | sed '20s/.*/during/; 40s/.*/since/'"));
  CHECK(s.prepare("stat -c %a f") == "644\n");
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.read("f") == both);
}

TEST_CASE("an edit of the run's own lines during the run is a conflict, and no version is lost") {
  const Scene s;
  s.write("f", "first\n");
  PausedJail run(s, "echo run > f; echo new > added", "echo again >> f", kRecorded);
  await_recorded(s, "new");
  s.prepare("echo mine | tee f added");
  const std::string said = run.go_on().err;
  const Result undone = s.jail({"undo", "--yes"});
  CHECK(undone.code == 1);
  CHECK_THAT(undone.err, has("conflict") && has(": added, f\n"));
  CHECK(s.read("f") + s.read("added") == "mine\nagain\nmine\n");
  CHECK(s.jail({"undo", "--yes", "--force", "--", "f"}));
  CHECK(s.read("f") == "mine\n");

  const std::string hint = "jail undo --force ";
  REQUIRE_THAT(said, has(hint));
  CHECK(s.jail({"undo", "--yes", "--force", said.substr(said.find(hint) + hint.size(), 12)}));
  CHECK(s.read("f") == "first\n");
}

TEST_CASE(
    "a file that was open when the run was killed is the run's, unless it has changed since") {
  const Scene s;
  s.write("log", "old\n");
  PausedJail run(s, "exec 3>> log; echo run >&3", "true", kRecorded);
  CHECK_THAT(s.jail({"changes", "--patch"}).out, has("+run\n"));
  // The journal has a step for the open, and one for what the recorder sees in the next pause.
  REQUIRE(eventually([&] {
    return s.prepare(
               "grep -ao 'jail step' ~/.local/state/jail/projects/*/snapshots/journals/*/journal"
               " | wc -l") != "1\n";
  }));
  kill_jail(run);
  SECTION("unchanged") {
    CHECK(s.jail({"undo", "--yes"}));
    CHECK(s.read("log") == "old\n");
  }
  SECTION("changed") {
    s.prepare("echo mine >> log");
    CHECK_THAT(s.jail({"undo", "--yes"}).err, has("conflict"));
    CHECK(s.read("log") == "old\nrun\nmine\n");
  }
}

TEST_CASE("killed while it renames files over one another, a run has a record of just those") {
  const Scene s;
  const int round = GENERATE(1, 2, 3);
  s.prepare("for i in $(seq 1000 1299); do echo $i > $i; done");
  const std::string first = s.prepare(kTree);
  PausedJail run(s, "true", "for i in *; do mv $i last; done; read _", kRecorded);
  run.write("\n");
  REQUIRE(eventually([&] { return !s.exists(std::to_string(1000 + 10 * round)); }));
  kill_jail(run);
  const std::string gone =
      s.prepare("for i in $(seq 1000 1299); do test -e $i || printf 'deleted %s; ' $i; done");
  CHECK(listed(s) == gone + "added last");
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.prepare(kTree) == first);
}

TEST_CASE("if the user replaces a file that the run has open, the old content is still kept") {
  const Scene s;
  s.write("f", "old\n");
  PausedJail run(s, "exec 3<> f", "echo run >&3", kRecorded);
  s.prepare("echo mine > t; mv t f");
  run.go_on();
  CHECK_THAT(s.jail({"undo", "--yes"}).err, has("conflict"));
  CHECK(s.read("f") == "mine\n");
  CHECK(s.jail({"undo", "--yes", "--force"}));
  CHECK(s.read("f") == "old\n");
}

TEST_CASE("a file that one of the user's programs has open for writing is a conflict") {
  const Scene s;
  Process writer(s.command({"sh", "-c", "exec 3>> log; echo; read _; echo mine >&3"}));
  writer.read_line();
  PausedJail run(s, "echo run >> log", "true", kRecorded);
  writer.finish("\n");
  run.go_on();
  CHECK_THAT(s.jail({"undo", "--yes"}).err, has("conflict"));
  CHECK(s.read("log") == "run\nmine\n");
}

TEST_CASE("undo covers --write folders, also of a draft and of a run without a project") {
  Scene s;
  s.write("~/notes/note", "old\n");
  s.write("~/single", "old\n");
  Strings options = {"--snapshot", "--write", s.path("~/notes"), "--write", s.path("~/single")};
  const std::string where = GENERATE("project", "draft", "no project");
  CAPTURE(where);
  if (where == "draft") options.push_back("--draft");
  if (where == "no project") s.project = s.home;
  REQUIRE(s.jail_sh("echo new | tee ~/notes/note ~/notes/added ~/single", options));
  CHECK(s.read("~/single") == "new\n");
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.prepare("ls ~/notes; cat ~/notes/note ~/single") == "note\nold\nold\n");
}

TEST_CASE("undo covers a folder that was granted during the run") {
  const Scene s;
  s.write("~/notes/note", "old\n");
  PausedJail run(s, "touch first", "rm ~/notes/note", kRecorded);
  REQUIRE(s.jail({"allow", "--write", s.path("~/notes")}));
  run.go_on();
  REQUIRE_FALSE(s.exists("~/notes/note"));
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.read("~/notes/note") == "old\n");
}

TEST_CASE("a record follows a project that is renamed during the run, or after it was killed") {
  Scene s;
  s.prepare("echo old | tee a b");
  PausedJail run(s, "echo new > a", "echo new > b", kRecorded);
  const bool is_killed = GENERATE(false, true);
  if (is_killed) {
    await_recorded(s, "new");
    kill_jail(run);
  }
  s.prepare("mv $PWD ../renamed");
  s.project = s.path("~/src/renamed");
  if (!is_killed) run.go_on();
  CHECK(listed(s) == (is_killed ? "changed a" : "changed a; changed b"));
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.read("a") + s.read("b") == "old\nold\n");
}

TEST_CASE("renames, hard links, new times and failed calls are undone") {
  const Scene s;
  s.prepare("mkdir -p d/e full/x; for f in a b d/c d/e/f; do echo $f > $f; done; ln b b2");
  const std::string script =
      GENERATE("mv d moved; echo x >> moved/c; rm moved/e/f; mkdir d; mv a d/c",
               "mv a t; mv d/c a; mv t d/c", "ln a l; echo x >> l; rm l", "echo x >> b",
               "chmod 400 b", "echo x >> b; echo y >> b2; rm b",
               "chmod 600 a; mv a z; echo x > z; chmod 0 d", "exec 3> n; mv n a; echo late >&3",
               "for i in $(seq 400); do echo $i > n$i; done; touch -c -d 2001-01-01 n*",
               "rmdir d; mv -T d full; mkdir a; ln a b; echo x > d/c; true");
  CAPTURE(script);
  const std::string first = s.prepare(kTree);
  REQUIRE(s.jail_sh(script, kRecorded));
  const Result undone = s.jail({"undo", "--yes"});
  CHECK(undone);
  CHECK(s.prepare(kTree) == first);
}

TEST_CASE("undo leaves a hard link that the user has made since") {
  const Scene s;
  s.write("f", "old\n");
  REQUIRE(s.jail_sh("echo new > f", kRecorded));
  s.prepare("ln f backup");
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.read("f") + s.read("backup") == "old\nnew\n");
}

TEST_CASE("in a burst of new files, the user's later edit of one is still told apart") {
  const Scene s;
  REQUIRE(s.jail_sh("for i in $(seq 1000 2999); do echo $i > $i; done", kRecorded));
  CHECK_THAT(s.jail({"changes", "--patch", "--", "2998"}).out, has("+2998\n"));
  s.write("2999", "mine\n");
  CHECK_THAT(s.jail({"undo", "--yes"}).err, has("conflict") && has(": 2999\n"));
  CHECK(s.prepare("ls; cat *") == "2999\nmine\n");
}

TEST_CASE("when the clock steps back, undo still takes the latest run and keeps a later edit") {
  const Scene s;
  s.write("~/ahead.c", R"(
    #include <sys/syscall.h>
    #include <time.h>
    #include <unistd.h>
    int clock_gettime(clockid_t clock, struct timespec* time) {
      int result = syscall(SYS_clock_gettime, clock, time);
      if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE) time->tv_sec += 60;
      return result;
    })");
  s.prepare("cc -shared -fPIC -o ~/ahead.so ~/ahead.c; echo old | tee a b");
  Command ahead = s.jailed({"--snapshot", "--name", "ahead", "sh", "-c", "echo one > a"});
  ahead.env["LD_PRELOAD"] = s.path("~/ahead.so");
  ahead.env["ASAN_OPTIONS"] += ":verify_asan_link_order=0";
  REQUIRE(run(ahead));
  REQUIRE(s.jail_sh("echo two > b", kRecorded));
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.read("a") + s.read("b") == "one\nold\n");

  s.prepare("touch -r a ~/time; echo own > a; touch -r ~/time a");
  CHECK_THAT(s.jail({"undo", "--yes", "ahead"}).err, has("conflict"));
  CHECK(s.read("a") == "own\n");
}

TEST_CASE("the journal of a run that writes the same few files again and again stays small") {
  const Scene s;
  s.write("f", "old\n");
  PausedJail run(s, "i=0; while [ $((i += 1)) -lt 40000 ]; do echo $i > f; done", "true",
                 kRecorded);
  CHECK(std::stoi(s.prepare("du -sk ~/.local/state/jail/projects/*/snapshots/journals")) < 4000);
  CHECK(listed(s) == "changed f");
  run.go_on();
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.read("f") == "old\n");
}

TEST_CASE("the user's edit of a file that the command has open for writing is a conflict") {
  const Scene s;
  s.write("log", "old\n");
  s.write("own", "old\n");
  PausedJail run(s,
                 "exec 3>> log 4>> own; echo run >&3; echo a >> own; echo b >> /dev/fd/4;"
                 "exec 5> first; mv first moved; echo c >> moved",
                 "echo more >&3; echo more >&4", kRecorded);
  s.prepare("echo mine >> log");
  run.go_on();
  CHECK_THAT(s.jail({"undo", "--yes"}).err, has("conflict") && has(": log\n"));
  CHECK(s.read("log") == "old\nrun\nmine\nmore\n");
  CHECK(s.read("own") == "old\n");
  CHECK_FALSE(s.exists("moved"));
}

}  // namespace jail::test::THIS_FILE
