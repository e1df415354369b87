#include "support/catch.h"
#include "support/repo_scene.h"

namespace jail::test::THIS_FILE {
namespace {

/// Forks, and waits for the fork's script to end.
Result fork_and_run(const Scene& s, const std::string& from, const std::string& name,
                    const std::string& script) {
  const Result started = s.jail({"fork", from, "--name", name, "--", "sh", "-ec", script});
  return started ? s.jail({"wait", name}) : started;
}

}  // namespace

TEST_CASE("forks start from a session's files and home, diverge, and one is applied") {
  const RepoScene s;
  const Strings mode = GENERATE(Strings{"--draft"}, Strings{"--snapshot"});
  CAPTURE(mode);
  REQUIRE(s.jail_sh("mkdir node_modules; echo dep > node_modules/x; echo said > ~/talk; rm file",
                    mode + Strings{"--name", "base"}));
  for (const std::string name : {"a", "b"})
    CHECK(fork_and_run(s, "base", name,
                       "test ! -e file; cat node_modules/x ~/talk > seen; echo " + name +
                           " | tee -a ~/talk > pick"));
  CHECK_FALSE(s.exists("pick"));
  CHECK(s.jail_sh("cat ~/talk").out == "said\n");
  CHECK(s.jail({"--draft", "--name", "a", "sh", "-c", "cat ~/talk"}).out == "said\na\n");

  CHECK(s.jail({"changes", "a", "--against", "b", "--patch"}).out ==
        "diff --git a/pick b/pick\n--- a/pick\n+++ b/pick\n@@ -1,1 +1,1 @@\n-b\n+a\n");
  CHECK(s.jail({"apply", "b", "--yes"}));
  CHECK(s.prepare("ls; cat seen pick") == "node_modules\npick\nseen\ndep\nsaid\nb\n");
  CHECK(s.jail({"apply", "a", "--yes"}).code == 1);
  CHECK(s.read("pick") == "b\n");
}

TEST_CASE("a snapshot stays as it was, whatever the session and the host do next") {
  const RepoScene s;
  const Strings mode = GENERATE(Strings{"--draft"}, Strings{});
  CAPTURE(mode);
  s.prepare("echo old | tee edited deleted; echo marker > .env");
  PausedJail live(s, "mkdir node_modules; echo 1 | tee node_modules/x > ~/talk",
                  "echo 2 | tee node_modules/x > ~/talk", mode + Strings{"--name", "dev"});
  CHECK(s.jail({"snapshot", "dev", "ready"}));
  CHECK(live.go_on());
  s.prepare("echo new | tee edited added; rm deleted .env");

  CHECK(fork_and_run(
      s, "ready", "f",
      "test ! -e added -a ! -e .env; cat edited deleted node_modules/x ~/talk > seen"));
  CHECK(s.jail({"apply", "f", "--yes"}));
  CHECK(s.read("seen") == "old\nold\n1\n1\n");
  CHECK(s.prepare("cat edited added; test ! -e deleted") == "new\nnew\n");
  CHECK(s.jail({"discard", "ready", "--yes"}));
  CHECK(s.jail({"fork", "ready", "--name", "g"}).code == 125);
}

TEST_CASE("a fork's report counts from where it was asked for, not from where its source ran") {
  const RepoScene s;
  s.prepare("mkdir sub; touch sub/kept");
  Command base = s.jailed({"--draft", "--name", "base", "true"});
  base.directory = s.path("sub");
  REQUIRE(run(base));
  REQUIRE(s.jail({"fork", "base", "--name", "f", "--report", "report.json", "--", "true"}));
  CHECK(s.jail({"wait", "f"}));
  CHECK(s.exists("report.json"));
  CHECK_FALSE(s.exists("sub/report.json"));
}

TEST_CASE("a name counts before the ids that start with it") {
  const RepoScene s;
  // Of 17 ids, two start with the same digit.
  std::string name;
  for (std::string seen; name.empty();) {
    const Result run = s.jail_sh("echo $JAIL_SESSION | tee -a ids", {"--snapshot"});
    REQUIRE(run);
    if (seen.find(run.out[0]) != std::string::npos) name = run.out.substr(0, 1);
    seen += run.out[0];
  }
  CHECK_THAT(s.jail({"changes", name}).err, has("more than one session starts with"));
  const std::string mode = GENERATE("--draft", "--snapshot");
  REQUIRE(s.jail({mode, "--name", name, "touch", "named"}));
  CHECK_THAT(s.jail({"changes", name}).out, has("added  named"));
  CHECK(s.jail({"snapshot", name, "kept"}));
}

TEST_CASE("a fork starts with a profile that seeds the home, as every agent's does") {
  const RepoScene s;
  s.write("~/.acme", "seeded\n");
  const Strings profile = {"-p", s.write("~/p.toml", "home.seed = ['~/.acme']")};
  REQUIRE(s.jail(profile + Strings{"--draft", "--name", "base", "true"}));
  CHECK(fork_and_run(s, "base", "f", "grep seeded ~/.acme"));
}

TEST_CASE("a live session is paused for the snapshot, so its files agree with each other") {
  const RepoScene s;
  s.prepare("mkdir pad; cd pad; seq 300 | xargs touch");
  PausedJail live(
      s, "echo 0 | tee a > ~/z; for i in $(seq 100000); do echo $i >> a; echo $i >> ~/z; done &",
      "true", {"--name", "dev"});
  CHECK(s.jail({"snapshot", "dev", "moment"}));
  CHECK(live.go_on());
  CHECK(fork_and_run(s, "moment", "f",
                     "gap=$(($(wc -l < a) - $(wc -l < ~/z))); test $gap = 0 -o $gap = 1"));
}

TEST_CASE("a fork has its source's command and confinement, and a network of its own") {
  const RepoScene s;
  s.write("private", "marker\n");
  const std::string script =
      "cat private > seen; echo \"[$TOKEN]\" >> seen; readlink /proc/self/ns/net > net; read _";
  Process source(s.jailed({"--draft", "--name", "dev", "--hide", "private", "--env",
                           "TOKEN=value-marker", "sh", "-c", "echo up; " + script}));
  source.read_line();
  const Result forked = s.jail({"fork", "dev", "--name", "f"});
  CHECK_THAT(forked.err, has("not set in the fork") && has("TOKEN"));
  CHECK(eventually([&] {
    return s.jail({"changes", "f", "--against", "dev", "--patch"}).out.find("\n+net:") !=
           std::string::npos;
  }));
  CHECK(s.jail({"fork", "dev", "--name", "f"}).code == 125);
  CHECK(s.jail({"fork", "dev"}).code == 125);
  s.jail({"stop", "f"});
  source.finish("\n");
  CHECK(s.jail({"apply", "f", "--yes"}));
  CHECK(s.read("seen") == "[]\n");
}

}  // namespace jail::test::THIS_FILE
