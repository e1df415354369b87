// A command's edits of masked files, through review, drafts, forks and undo.
#include <csignal>

#include "support/catch.h"
#include "support/env_scene.h"
#include "support/scoped_mount.h"

namespace jail::test::THIS_FILE {
namespace {

using namespace env_scene;

}  // namespace

TEST_CASE("an edit of a masked file is seen inside, held, and applied with the real values") {
  const Mode mode = GENERATE(Mode::monitor, Mode::draft, Mode::no_monitor);
  CAPTURE(mode);
  const EnvScene s(mode);
  const Result run =
      s.edit(R"(set -e; echo NEW=mine >> .env; sed -i 's/3000/4000/; s/shop/test/' .env
      grep -v LOG_ .env > next; mv next .env; cat .env; git add -A; git status --porcelain)");
  CHECK(run);
  CHECK_THAT(run.out, has("PORT=4000") && has("NEW=mine") && !has(kMark) && !has(".env"));
  CHECK(s.read(".env") == kEnv);
  CHECK_THAT(s.patch(), has("+NEW=mine") && has("API_KEY=jailplaceholder") && !has(kMark));

  s.prepare("sed -i s/hush-one/hush-rotated/ .env; echo OWN_KEY=hush-three >> .env");
  CHECK(s.apply());
  CHECK(
      s.read(".env") ==
      "PORT=4000\nAPI_KEY=hush-rotated\nDATABASE_URL=postgres://app:hush-two@localhost:5432/test\n"
      "OWN_KEY=hush-three\nNEW=mine\n");
  CHECK(s.prepare("stat -c %a .env") == "600\n");
  CHECK_THAT(s.kept(), !has("/"));
}

TEST_CASE("an edit of masked JSON is merged with the user's by lines") {
  const EnvScene s;
  const auto text = [](const char* first, const char* last) {
    return sys::format(
        "{{\n \"a\": {},\n \"env\": {{\n  \"API_TOKEN\": \"hush8Kq2Lm9x\"\n }},\n \"z\": {}\n}}\n",
        first, last);
  };
  s.write(".mcp.json", text("1", "2"));
  CHECK_THAT(s.edit(R"(sed -i 's/: 1,/: "${GITHUB_TOKEN}",/' .mcp.json; cat .mcp.json)").out,
             has("GITHUB") && !has(kMark));
  s.write(".mcp.json", text("1", "3"));
  CHECK(s.apply(".mcp.json"));
  CHECK(s.read(".mcp.json") == text(R"("${GITHUB_TOKEN}")", "3"));
}

TEST_CASE("the removal of a masked file is held, also with its folder") {
  const Mode mode = GENERATE(Mode::monitor, Mode::draft, Mode::no_monitor);
  CAPTURE(mode);
  const EnvScene s(mode);
  s.write("api/.env", kEnv);
  CHECK(s.edit("rm .env; rm -r api; cat .env api/.env").out.empty());
  CHECK_THAT(s.jail({"apply", "--yes"}).err, has(".env") && has("jail apply"));
  CHECK(s.read(".env") + s.read("api/.env") == std::string(kEnv) + kEnv);
  CHECK_THAT(s.patch(), has("loses API_KEY") && !has(kMark));
  CHECK(s.apply());
  CHECK(!s.exists(".env"));
  CHECK_THAT(s.kept(), !has("/"));
}

TEST_CASE("a masked file that a draft has moved keeps its values") {
  const EnvScene s(Mode::draft);
  s.write("api/.env", kEnv);
  s.write("api/main.js", "");
  REQUIRE(s.edit("mv api server"));
  CHECK_THAT(s.jail({"apply", "--yes"}).err, has("move it yourself"));
  CHECK(!s.apply("api/.env"));
  s.prepare("mv api/.env server/.env");
  CHECK(s.jail({"apply", "--yes"}));
  CHECK(s.read("server/.env") == kEnv);
}

TEST_CASE("what the user saves during a run is masked, and is not lost to the command's edit") {
  const EnvScene s;
  PausedJail run(
      s, "echo NEW=1 >> .env; sed -i 's/^API_KEY=.*/API_KEY=mine/' .env",
      "for _ in $(seq 600); do grep -q 5000 .env && grep -q NEW .env && break; sleep 0.1; done; "
      "grep -q NEW .env && echo LAST=1 >> .env; cat .env",
      s.options());
  s.prepare(
      GENERATE("sed -i 's/hush-one/hush-rotated/; s/3000/5000/' .env",
               "sed 's/hush-one/hush-rotated/; s/3000/5000/' .env > ~/new; cat ~/new > .env"));
  CHECK_THAT(run.go_on().out, has("PORT=5000") && has("NEW=1") && has("LAST=1") && !has(kMark));
  CHECK_THAT(s.apply().err, has("has changed outside the jail"));
  CHECK_THAT(s.read(".env"), has("hush-rotated"));
  CHECK(s.apply(".env", {"--force"}));
  CHECK_THAT(s.read(".env"), has("PORT=5000\nAPI_KEY=mine\n") && has("hush-two") && has("LAST=1"));
  CHECK_THAT(s.kept(), !has("/"));
}

TEST_CASE(
    "a draft's edit lasts through its runs, a snapshot and a fork, with no copy of a secret") {
  const EnvScene s;
  s.write("deploy.pem", "-----BEGIN PRIVATE KEY-----\n" + std::string(200, 'A') + "hush\n");
  s.write("api/.env", kEnv);
  const Strings draft = {"--draft", "--name", "one"};
  REQUIRE(s.jail_sh("echo NEW=1 >> .env", draft));
  s.prepare("sed -i s/3000/5000/ api/.env");
  CHECK_THAT(s.jail_sh("cat .env api/.env", draft).out, has("NEW=1") && has("5000") && !has(kMark));
  CHECK_THAT(s.jail_sh("cat api/.env", draft + Strings{"--unhide", "api/.env"}).out, has(kMark));
  REQUIRE(s.jail_sh("true", draft));
  REQUIRE(s.jail({"snapshot", "one", "kept"}));
  s.prepare("echo MORE_KEY=hush >> api/.env; rm deploy.pem");
  CHECK_THAT(s.jail({"changes", "kept", "--patch"}).out, has("NEW=") && !has(kMark));
  CHECK(s.jail({"fork", "kept", "--name", "two", "--", "sh", "-c", "echo TWO=2 >> .env"}));
  CHECK(s.jail({"wait", "two"}));
  CHECK(s.jail({"--draft", "--name", "two", "grep", "-c", "^NEW\\|^TWO\\|hu[s]h", ".env"}).out ==
        "2\n");
  CHECK(s.jail({"apply", "two", "--yes", "--", ".env"}));
  CHECK(s.read(".env") == std::string(kEnv) + "NEW=1\nTWO=2\n");
  CHECK_THAT(s.kept(), !has("/"));
}

TEST_CASE("a file that the user has made or saved during a run can be edited too") {
  const EnvScene s;
  const std::string name = GENERATE(".env", ".env.local");
  PausedJail run(
      s, "true",
      sys::format("for _ in $(seq 600); do grep -qs SAVED_KEY=jail {0} && break; sleep 0.1; done; "
                  "echo NEW=1 >> {0}; cat {0}",
                  name),
      s.options());
  s.prepare("echo SAVED_KEY=hush > ~/new; mv ~/new " + name);
  CHECK_THAT(run.go_on().out, has("NEW=1") && !has(kMark));
  CHECK(s.apply(name));
  CHECK(s.read(name) == "SAVED_KEY=hush\nNEW=1\n");
  CHECK_THAT(s.kept(), !has("/"));
}

TEST_CASE("an edit of a masked file can be discarded by itself") {
  const Mode mode = GENERATE(Mode::monitor, Mode::draft);
  const EnvScene s(mode);
  REQUIRE(s.edit("echo NEW=1 >> .env; echo a > .exrc"));
  CHECK(s.jail({"discard", "--yes", "--", ".env"}));
  CHECK_THAT(s.patch(), has(".exrc") && !has(".env"));
  CHECK(s.read(".env") == kEnv);
  CHECK_THAT(s.kept(), !has("/"));
}

TEST_CASE("a draft that is a whole copy has only masked copies") {
  const EnvScene s;
  s.prepare("git init -q clone; git -C clone remote add origin https://me:hush@example.com/a");
  const ScopedTmpfs mount(s.mkdir("mounted"), "1m");
  CHECK_THAT(s.jail_sh("sed -i s/3000/4000/ .env; cat .env", {"--draft"}).out,
             has("PORT=4000") && !has(kMark));
  CHECK(s.host_sh("ls ~/.local/state/jail/projects/*/drafts/*/0/files/file"));
  CHECK_THAT(s.kept(), !has("/"));
  CHECK(s.apply());
  CHECK_THAT(s.read(".env"), has("PORT=4000\nAPI_KEY=hush-one"));
}

TEST_CASE("a failed write to a hidden file leaves no copy of it") {
  const EnvScene s;
  s.write("id_rsa", "hush\n");
  PausedJail run(s, "rm id_rsa; echo x > new; mv new id_rsa; mv id_rsa b; chmod 777 id_rsa; true",
                 "true", s.options());
  CHECK_THAT(s.kept(), !has("/"));
  run.go_on();
  CHECK_THAT(s.kept(), !has("/"));
  CHECK(s.read("id_rsa") == "hush\n");
}

TEST_CASE("undo and apply do not replace, or store, a file that has become hidden") {
  const Mode mode = GENERATE(Mode::monitor, Mode::draft);
  const EnvScene s(mode);
  REQUIRE(s.edit("mkdir api; echo API_KEY= > api/.env"));
  s.write("api/.env", kEnv);
  const std::string verb = mode == Mode::draft ? "apply" : "undo";
  CHECK(s.jail({verb, "--yes"}).code == 1);
  const Strings again = mode == Mode::draft ? Strings() : Strings{"--", "api/.env"};
  CHECK_THAT(s.jail(Strings{verb, "--yes", "--force"} + again).err, has("api/.env is hidden"));
  CHECK(s.read("api/.env") == kEnv);
  CHECK_THAT(s.patch(), !has(kMark));
  if (mode == Mode::draft) CHECK(s.jail({"discard", "--yes", "--", "api/.env"}));
  CHECK_THAT(s.kept(), !has("/"));
}

TEST_CASE("many edits of a masked file take one mount") {
  const EnvScene s;
  CHECK(s.edit("for n in 1 2 3; do echo A=$n >> .env; sed -i s/A=/B=/ .env; done; "
               "grep -c '/[.]env ' /proc/self/mountinfo")
            .out == "2\n");
}

TEST_CASE("an edit of a masked file outlasts a kill") {
  const EnvScene s;
  PausedJail run(s, "echo NEW=1 >> .env", "true", s.options());
  run.signal(SIGKILL);
  run.finish();
  CHECK(s.apply());
  CHECK(s.read(".env") == std::string(kEnv) + "NEW=1\n");
  CHECK_THAT(s.kept(), !has("/"));
}

TEST_CASE("a secret file that the user has shown is kept for undo, and never printed") {
  const EnvScene s;
  s.write("id_rsa", "hush\n");
  s.write(".envrc", "export API_TOKEN=hush-three\n");
  REQUIRE(
      s.jail_sh("sed -i s/3000/4000/ .env; cp .env .env.bak; echo x >> id_rsa; echo two > file; "
                "echo 'export PROMPT_COMMAND=evil' >> .envrc",
                {"--snapshot", "--unhide", ".env*", "--unhide", "id_rsa"}));
  CHECK_THAT(s.patch(), has("+PORT=4000") && has("id_rsa") && has("COMMAND=evil") && !has(kMark));
  s.write("~/patch", s.jail({"changes", "--patch"}).out);
  CHECK(!s.kept().empty());
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.read(".env") + s.read("id_rsa") == std::string(kEnv) + "hush\n");
  CHECK_THAT(s.patch(), has("-PORT=4000") && !has(kMark));
  CHECK(s.host_sh("git apply ~/patch"));
  CHECK(s.read(".env") + s.read("file") == std::string(kEnv) + "two\n");
}

TEST_CASE("the tokens in git's configuration are not kept, and outlast apply and undo") {
  const Mode mode = GENERATE(Mode::monitor, Mode::draft, Mode::no_monitor);
  CAPTURE(mode);
  const EnvScene s(mode);
  s.prepare(
      "git remote add origin https://me:hush@example.com/a.git; "
      "git config http.extraHeader 'Authorization: Bearer hush'");
  const std::string before = s.prepare("git config --local --list");
  REQUIRE(s.edit("git remote add more https://example.com/b.git; git config core.pager evil"));
  CHECK_THAT(s.patch(), has("evil") && !has(kMark));
  if (mode == Mode::draft) CHECK(s.jail({"apply", "--yes"}));
  CHECK_THAT(s.prepare("git remote -v"), has("b.git") && has("me:hush"));
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.prepare("git config --local --list") == before);
  REQUIRE(s.jail_sh("echo two > file", {"--draft", "--name", "one"}));
  CHECK(s.jail({"snapshot", "one", "kept"}));
  CHECK_THAT(s.kept(), !has("/"));
}

}  // namespace jail::test::THIS_FILE
