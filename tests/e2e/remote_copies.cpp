// The other machine's copy of a project has what home has, and none of its secret files.
#include "support/catch.h"
#include "support/far_machine.h"
#include "support/org_policy.h"
#include "support/pty.h"

namespace jail::test::THIS_FILE {
namespace {

struct CopiesLab : Scene {
  CopiesLab() { prepare("git init -q; echo one >a; git add a"); }
  Result there(const std::string& script, const Strings& options = {}) const {
    return jail_sh(script, FarMachine::on() + options);
  }
  /// Runs `script` there before each rsync server.
  void before_rsync(const std::string& script) const {
    write(far.bin + "/rsync", "#!/bin/sh\n" + script + "\nexec /usr/bin/rsync \"$@\"\n", 0755);
  }

  FarMachine far{*this};
};

TEST_CASE_METHOD(CopiesLab, "remote: a result cannot make a secret file count as tracked") {
  const std::string value = "value-of-the-" + std::string("env-file-0123456789");
  write(".env", "API_TOKEN=" + value + "\n");
  write("id_ed25519", "an early key\n");
  const Result first = there(
      "git add -f .env; git update-index --add --cacheinfo 100644,$(git hash-object a),id_rsa");
  CHECK(first);
  CHECK_THAT(first.err, has("2 secret files are hidden") && !has("1 secret file"));
  CHECK(jail({"apply", "--yes"}));
  CHECK(prepare("git ls-files") == ".env\na\nid_rsa\n");

  write("id_rsa", "a later key\n");
  CHECK_THAT(there("cat .env id_rsa").out, has("jailplaceholder") && !has("later key"));
  for (const std::string& text : Strings{value, "an early key", "a later key"})
    CHECK(far.files_with(text).empty());
  CHECK_THAT(jail_sh("cat .env id_rsa").out, !has(value) && !has("later key"));
}

TEST_CASE_METHOD(CopiesLab, "remote: a file that rsync cannot write there stops the run") {
  prepare("mkdir locked; echo old >locked/b; chmod 555 locked");
  CHECK(there("cat locked/b").out == "old\n");
  prepare("echo new >locked/b");
  CHECK(there("cat locked/b").out == "new\n");

  // The server's exit status is all that tells of a file that it could not write.
  prepare("echo two >a");
  before_rsync("chmod 555 ." + project);
  const Result refused = there("cat a");
  CHECK(refused.code == 125);
  CHECK_THAT(refused.err, has("cannot send the files"));
  CHECK(refused.out.empty());
  before_rsync("");
  CHECK(there("cat a").out == "two\n");
  prepare("chmod -R u+w . " + far.home);
}

TEST_CASE_METHOD(CopiesLab, "remote: writes to a folder of a read-only project come home") {
  write("out/kept", "kept\n");
  write("id_rsa", "a key\n");
  const Result result =
      there("echo made >out/made; cat id_rsa || echo hidden", {"--read-only", "--write", "out"});
  CHECK(result.out == "hidden\n");
  CHECK(there("ls out").out == "kept\n");
  CHECK(jail({"apply", "--yes"}));
  CHECK(read("out/made") == "made\n");
}

TEST_CASE_METHOD(CopiesLab, "remote: a result that waits is kept, and holds no copy") {
  before_rsync("[ -d after ] && exit 1");
  const Result stuck = there("pwd; echo made >made", {"--name", "n"});
  CHECK(stuck.code == 125);
  before_rsync("");
  // The agent's private home, with its conversations, goes with this path.
  prepare("echo two >a");
  CHECK(there("pwd").out == stuck.out);

  prepare("sed -i s/^format=1/format=2/ " + far.state() + "/runs/*/about");
  CHECK_THAT(jail({"reconnect", "n"}).err, has("from a later version of jail"));
  prepare("sed -i s/^format=2/format=1/ " + far.state() + "/runs/*/about");
  CHECK_THAT(jail({"reconnect", "other"}).err, has("these do: ") && has(" of ~/"));
  CHECK(jail({"reconnect", "n"}));
  CHECK(jail({"apply", "n", "--yes"}));
  CHECK(prepare("cat made a") == "made\ntwo\n");
}

TEST_CASE_METHOD(CopiesLab, "remote: a start that fails at home leaves no run there") {
  const std::string part = write(far.folder + "/part.toml", "");
  write("~/.config/jail/profiles/mine.toml", "extends = ['" + part + "']\n");
  before_rsync("rm " + part);
  CHECK_THAT(there("true", {"-p", "mine"}).err, has("has gone"));
  CHECK(there("true"));
  CHECK(eventually([&] { return prepare("ls -A " + far.state() + "/runs").empty(); }));
}

TEST_CASE_METHOD(CopiesLab, "remote: links and work trees with full paths work on both machines") {
  link("to-a", project + "/a");
  CHECK(there("cat to-a; ln -s $PWD/a again; git -c user.name=A -c user.email=a@example.com "
              "commit -qm one; git worktree add -q tree")
            .out == "one\n");
  CHECK_THAT(jail({"changes"}).out, !has("to-a"));
  CHECK(jail({"apply", "--yes"}));
  jail({"apply", "--yes", "--", "tree/.git"});
  CHECK(prepare("cat again; git -C tree branch --show-current") == "one\ntree\n");
  CHECK_THAT(prepare("readlink again; git worktree list"), !has(far.home));
}

TEST_CASE("remote: a profile and a ceiling may name one place without a list") {
  const Scene s;
  s.write("~/.config/jail/config.toml", "remote.on = 'ssh://far'\n");
  CHECK_THAT(s.jail({"explain", "true"}).out, has("ssh://far"));
  const OrgPolicy policy("[ceiling]\nremote.on = 'ssh://*.test'\n");
  CHECK_THAT(s.jail({"explain", "true"}).err, has("the policy allows ssh://*.test"));
}

TEST_CASE_METHOD(CopiesLab, "remote: the question about secret files is asked at home") {
  write("id_rsa", "a key\n");
  prepare("truncate -s 21M big");
  write("~/.config/jail/profiles/teller.toml", "command.names = ['teller']\n");
  for (const std::string& folder : {far.bin, root + "/bin"})
    write(folder + "/teller", "#!/bin/sh\ncat id_rsa\n", 0755);
  Pty terminal(jailed(FarMachine::on() + Strings{"-p", "teller", "teller"}));
  terminal.expect("Let teller read it");
  terminal.type("y\r");
  terminal.expect("sending up to 21 MB to ssh://far");
  terminal.expect("a key");
  CHECK(terminal.finish().code == 0);
}

}  // namespace
}  // namespace jail::test::THIS_FILE
