#include "support/catch.h"
#include "support/toolchain_lab.h"
#include "support/world.h"

// What git and jj keep outside the project.
namespace jail::test::THIS_FILE {
namespace {

void start_repository(const Scene& s) {
  s.prepare(R"(git config --global user.name me; git config --global user.email me@home.test
    git init -q; git commit -q --allow-empty -m first)");
}

}  // namespace

TEST_CASE("a hook in the user's git configuration still refuses a commit") {
  Scene s;
  put_on_path(s, std::string(kBuildDir) + "/tools/new-git/bin");  // hook.* needs git 2.54.
  start_repository(s);
  s.write("~/my hooks/check", "#!/bin/sh\necho \"refused $1\"; exit 1", 0755);
  s.prepare(R"(git config --global hook.mine.event pre-commit
    git config --global hook.mine.command '"$HOME/my hooks/check" ~/rules')");
  s.write("~/rules", "SECRET");
  const Strings commit = {"git", "commit", "--allow-empty", "-m", "second"};
  CHECK_THAT(s.host(commit).err, has("refused"));
  const Result result = s.jail(commit);
  CHECK(result.code == 1);
  CHECK_THAT(result.err, has("refused") && has("--read " + s.path("~/rules")));
  check_hidden(s, "~/rules");
}

TEST_CASE("a file in the home that the repository includes gives its preferences, and no secret") {
  const Scene s;
  start_repository(s);
  s.write("~/work.gitconfig", "[user]\nemail = me@work.test\n[http]\nextraHeader = SECRET\n");
  s.prepare("git config include.path '~/work.gitconfig'");
  CHECK(s.jail({"git", "config", "user.email"}).out == "me@work.test\n");
  check_hidden(s, "~/work.gitconfig");
}

TEST_CASE("a shared clone is told which objects it lacks, and works with them") {
  const Scene s;
  s.prepare(R"(git init -q ~/origin; rm -rf .git
    git -C ~/origin -c user.name=me -c user.email=me@home.test commit -q --allow-empty -m first
    git clone -q --shared ~/origin .)");
  const std::string list = s.path(".git/objects/info/alternates");
  CHECK_THAT(s.jail({"true"}).err, has("jail trust " + list));
  REQUIRE(s.jail({"trust", list}));
  const Result result = s.jail({"git", "log", "--format=%s"});
  CHECK(result.out == "first\n");
  CHECK(result.err.empty());

  s.write("~/other/objects/file", "private\n");
  s.write(list, s.path("~/other/objects\n"));
  CHECK(s.jail_sh("cat ~/other/objects/file").out.empty());
}

TEST_CASE("a user who signs commits is told that they are not signed") {
  const Scene s;
  start_repository(s);
  CHECK(s.jail({"true"}).err.empty());
  s.prepare("git config --global commit.gpgsign true");
  CHECK_THAT(s.jail({"true"}).err, has("GPG") && has("no commit is signed"));
  s.prepare("git config --global gpg.format ssh");
  CHECK_THAT(s.jail({"true"}).err, has("ssh.sign_commits"));
}

TEST_CASE("jj has the user's identity and the repository's settings, also in a second workspace") {
  Scene s;
  conda_tool("jj");
  s.write("~/.config/jj/config.toml", "[user]\nname = 'Me'\n[signing]\nkey = 'SECRET'\n");
  s.write("~/.config/jj/conf.d/work.toml", "user.email = 'me@home.test'");
  s.prepare("jj git init --colocate; jj config set --repo user.email me@work.test");
  const std::string commit = "echo x >> file; jj new >&2; jj log --no-graph -r @ -T author";
  const Result result = s.jail_sh(commit);
  CHECK(result.out == "Me <me@work.test>");
  CHECK_THAT(result.err, !has("jail:") && !has("Warning"));
  check_hidden(s, "~/.config/jj/config.toml");

  s.prepare("jj workspace add ~/second");
  const std::string first = std::exchange(s.project, s.path("~/second"));
  CHECK_THAT(s.jail({"true"}).err, has("jail --write " + first));
  CHECK(s.jail_sh(commit, {"--write", first}).out == "Me <me@work.test>");
}

}  // namespace jail::test::THIS_FILE
