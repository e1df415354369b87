// What a run under gVisor leaves behind, as it has no write monitor and its processes do not show.
#include <csignal>

#include "support/catch.h"
#include "support/gvisor.h"
#include "support/repo_scene.h"

namespace jail::test::THIS_FILE {

TEST_CASE("gvisor: no thread stays under SCHED_BATCH after the start") {
  RepoScene s;
  use_gvisor(s);
  const PausedJail run(s, "/bin/true");
  const auto classes = [&] { return s.host_sh("ps -eL -o cls=,comm= | grep exe | sort -u").out; };
  CHECK(eventually([&] { return sys::trim(classes()) == "TS exe"; }));
}

TEST_CASE("gvisor: a killed run leaves no process, and the next applies it through the guards") {
  RepoScene s;
  use_gvisor(s);
  PausedJail run(s, "setsid sleep 600 & echo new > file; echo planted > .envrc");
  CHECK_FALSE(processes_with("runsc-sandbox").empty());
  run.signal(SIGKILL);
  run.finish();
  CHECK(eventually([] { return processes_with("runsc").empty(); }));
  CHECK(eventually([] { return processes_with(kJail).empty(); }));
  CHECK(s.read("file") == "one\n");

  CHECK_THAT(s.jail({"true"}).err, has("from a run that was killed") && has("held for review"));
  CHECK(s.read("file") == "new\n");
  CHECK_FALSE(s.exists(".envrc"));
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.read("file") == "one\n");
}

TEST_CASE("gvisor: no file reaches the project with the setuid or setgid bit") {
  RepoScene s;
  use_gvisor(s);
  const std::string script = "echo x > made; chmod 6755 made file";
  const std::string find = "find . -type f -perm /6000";
  CHECK(s.jail_sh(script));
  CHECK(s.read("made") == "x\n");
  CHECK(s.prepare(find).empty());
  s.prepare(script);
  CHECK_FALSE(s.prepare(find).empty());
}

TEST_CASE("gvisor: a profile that came through a draft does not count as the user's") {
  RepoScene s;
  use_gvisor(s);
  const bool is_granted = GENERATE(false, true);
  const std::string profile = s.write(is_granted ? "~/ci.toml" : "ci.toml", "# mine\n");
  const auto use = [&] { return s.jail({"-p", profile, "--isolation", "full", "true"}); };
  const Strings grant = is_granted ? Strings{"--write", profile} : Strings{};
  CHECK(s.jail_sh("touch other", grant));
  CHECK(use());

  const std::string edit = "echo '# planted' >> " + profile;
  CHECK(s.jail_sh(edit, grant));
  CHECK(s.read(profile) == "# mine\n# planted\n");
  CHECK_THAT(use().err, has("changed while a jailed command could write it"));
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.read(profile) == "# mine\n");
  CHECK(use());
  if (is_granted) return;

  CHECK(s.jail_sh(edit, {"--draft", "--isolation", "full"}));
  CHECK(s.jail({"apply", "--yes"}));
  CHECK_THAT(use().err, has("changed while a jailed command could write it"));
}

TEST_CASE("gvisor: with too few descriptors to start, jail exits 125 and says so") {
  Scene s;
  use_gvisor(s);
  const Result result = s.host({"prlimit", "--nofile=511", kJail, "true"});
  CHECK(result.code == 125);
  CHECK_THAT(result.err, has("512 open files"));
  CHECK(s.host({"prlimit", "--nofile=512", kJail, "true"}));
}

TEST_CASE("gvisor: an answer in a held file is remembered") {
  RepoScene s;
  use_gvisor(s);
  s.write("answers", R"json({"permissions": {"allow": ["Bash(make)"]}})json");
  REQUIRE(s.jail_sh("mkdir .claude; cp answers .claude/settings.local.json", {"-p", "claude"}));
  CHECK_THAT(s.jail_sh("cat ~/.claude/settings.json", {"-p", "claude"}).out, has("Bash(make)"));
  CHECK_FALSE(s.exists(".claude"));
}

}  // namespace jail::test::THIS_FILE
