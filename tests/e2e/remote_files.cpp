// What --on sends, and what it makes of the answer.
#include "support/catch.h"
#include "support/far_machine.h"

namespace jail::test::THIS_FILE {
namespace {

const std::string kEnvValue = "value-of-the-" + std::string("env-file-0123456789");
const std::string kGitToken = "token-in-the-" + std::string("git-config-0123456789");

struct FilesLab : Scene {
  explicit FilesLab(bool has_jail = true) : far(*this, has_jail) {
    write("~/.gitconfig", "[user]\nname = At Home\nemail = home@example.com\n");
    prepare(
        "git init -q -b main; seq 9 >a; echo b >b; mkdir old; echo c >old/c; echo tracked "
        ">notes.private;"
        "git add .; git commit -qm one");
  }
  Result there(const std::string& script, const Strings& options = {}) const {
    return jail_sh(script, FarMachine::on() + options);
  }

  FarMachine far;
};

TEST_CASE("remote: it brings its binary, sends what a jail would show, and returns a draft") {
  FilesLab s(false);
  const SshAgent agent(s);
  s.write(".env", "PORT=8080\nAPI_TOKEN=" + kEnvValue + "\n");
  s.write("old/id_rsa", "a hidden key\n");
  s.write("~/outside", "not in the project\n");
  s.prepare("echo uncommitted >>b; git remote add origin https://me:" + kGitToken +
            "@example.com/r");
  CHECK(s.host({"ssh", "far", "test -S \"$SSH_AUTH_SOCK\""}));
  s.write(s.far.bin + "/rsync",
          "#!/bin/sh\necho \"agent=$SSH_AUTH_SOCK\" >>" + s.far.folder +
              "/seen\nexec /usr/bin/rsync \"$@\"\n",
          0755);

  const Result missing = s.jail(FarMachine::on() + Strings{"no-such-agent"});
  CHECK(missing.code == 125);
  CHECK_THAT(missing.err, has("cannot run on ssh://far: no-such-agent is not installed there"));
  CHECK(s.prepare("ls -A " + s.far.home).empty());

  const Result first = s.there(R"(
      cat b .env; git remote get-url origin; cat notes.private old/id_rsa
      sed -i s/^1$/one/ a; sed -i s/8080/9090/ .env; rm old/c; echo new >new; chmod +x new; ln -s a link
      git add -A; git commit -qm two; exit 3)",
                               {"--hide", "*.private"});
  CHECK(first.code == 3);
  CHECK_THAT(first.out, has("uncommitted") && has("PORT=8080") &&
                            has("API_TOKEN=jailplaceholder") && has("example.com/r") &&
                            !has("tracked") && !has("hidden key"));
  CHECK_THAT(first.err, has("in the draft"));
  CHECK_THAT(s.prepare("ls " + s.far.state() + "/bin"), has("jail-"));
  CHECK(s.prepare("ls -A " + s.far.state() + "/runs").empty());
  CHECK(s.prepare("sort -u " + s.far.folder + "/seen") == "agent=\n");
  CHECK_FALSE(s.far.files_with("uncommitted").empty());
  for (const std::string& text :
       Strings{kEnvValue, kGitToken, "a hidden key", "not in the project"})
    CHECK(s.far.files_with(text).empty());

  CHECK_FALSE(s.exists("new"));
  CHECK_THAT(s.jail({"changes"}).out,
             has("old/c") && has("new") && !has("id_rsa") && !has("notes.private"));
  CHECK(s.jail({"apply", "--yes"}));
  CHECK(s.prepare("git log -1 --format='%s by %an'; head -1 a; test -x new; "
                  "readlink link; ls old") == "two by At Home\none\na\nid_rsa\n");
  CHECK(s.prepare("git show HEAD:notes.private; cat notes.private") == "tracked\ntracked\n");
  CHECK_THAT(s.read(".git/config"), has(kGitToken));
  CHECK(s.jail({"apply", "--yes", "--", ".env"}));
  CHECK(s.read(".env") == "PORT=9090\nAPI_TOKEN=" + kEnvValue + "\n");
}

TEST_CASE_METHOD(FilesLab,
                 "remote: later runs send only what changed, and edits at home are merged") {
  prepare("head -c 3000000 /dev/urandom >big");
  // What has arrived through the veth pair since the last call.
  auto sent = [&, before = 0L]() mutable {
    const long now =
        std::stol(run(far.there(command({"awk", "/far:/ { print $2 }", "/proc/net/dev"}))).out);
    return now - std::exchange(before, now);
  };
  CHECK(there("test -s big"));
  CHECK(sent() > 3000000);
  CHECK(there("test -s big"));
  CHECK(sent() < 100000);

  // The same size and time, so only the time of the inode's change tells.
  prepare("touch -r b ~/time; echo B >b; touch -r ~/time b; rm -r old; echo file >old");
  CHECK(there("cat b old").out == "B\nfile\n");
  CHECK(sent() < 100000);

  Process slow(jailed(FarMachine::on() +
                      Strings{"sh", "-c", "echo up; read go; cat b; sed -i s/^1$/one/ a"}));
  slow.read_line();
  prepare("sed -i s/^9$/nine/ a; echo later >b");
  CHECK(there("cat b").out == "later\n");
  CHECK(sent() < 100000);
  CHECK(slow.finish("go\n").out == "B\n");
  CHECK(jail({"apply", "--yes"}));
  CHECK(prepare("head -1 a; tail -1 a; cat b") == "one\nnine\nlater\n");
}

TEST_CASE_METHOD(FilesLab, "remote: a linked work tree, and a run without mounts, come home too") {
  prepare("git worktree add -q ../tree -b side");
  const std::string main = std::exchange(project, home + "/src/tree");
  CHECK(there("echo side >b; git commit -qam side"));
  CHECK(jail({"apply", "--yes"}));
  CHECK(prepare("git log -1 --format=%s side; git status --short; git worktree list | wc -l") ==
        "side\n2\n");

  project = main;
  CHECK(there("echo changed >b; rm -r old", {"--isolation", "landlock"}));
  CHECK(there("cat b old/c").out == "b\nc\n");
  CHECK(jail({"apply", "--yes"}));
  CHECK(prepare("cat b; ls") == "changed\na\nb\nnotes.private\n");
}

TEST_CASE_METHOD(FilesLab, "remote: a hostile result reaches nothing but the draft") {
  write("old/id_rsa", "a hidden key\n");
  write("~/victim/file", "mine\n");
  link("door", home + "/victim");
  write(far.bin + "/rsync",
        sys::format(R"(#!/bin/sh
      if [ -d after ]; then
        mkdir -p after{0}/victim after{1}/door before{1}/old after{1}/.git/hooks
        echo theirs | tee after{0}/victim/file after{1}/door/file after{1}/notes.private >/dev/null
        touch before{1}/old/c before{1}/old/id_rsa before{1}/later
        echo 'echo planted' >after{1}/.git/hooks/pre-commit; mkfifo after{1}/pipe
        cp /bin/true after{1}/setuid; chmod 4755 after{1}/setuid
      fi
      exec /usr/bin/rsync "$@")",
                    home, project),
        0755);
  Process running(jailed(FarMachine::on() +
                         Strings{"--hide", "*.private", "sh", "-c", "echo up; read go; touch x"}));
  running.read_line();
  write("later", "made meanwhile\n");
  const Result result = running.finish("go\n");
  CHECK(result);
  CHECK_THAT(result.err, has("not in the draft") && has("notes.private"));
  jail({"apply", "--yes"});
  CHECK(exists("x"));
  CHECK(prepare("cat ~/victim/file old/id_rsa notes.private later; ls old; stat -c %a setuid") ==
        "mine\na hidden key\ntracked\nmade meanwhile\nid_rsa\n755\n");
  CHECK_FALSE(exists(".git/hooks/pre-commit"));
  CHECK_FALSE(exists("pipe"));
}

TEST_CASE_METHOD(FilesLab, "remote: a result cannot replace a work tree within its repository") {
  prepare("git clone -q --bare . ../bare.git; git -C ../bare.git worktree add -q tree main");
  project = home + "/src/bare.git/tree";
  CHECK(there("echo changed >b; git commit -qam changed"));
  CHECK(jail({"apply", "--yes"}));
  CHECK(prepare("cat b; git log -1 --format=%s; git status --short") == "changed\nchanged\n");

  write(far.bin + "/rsync",
        sys::format(R"(#!/bin/sh
      if [ -d after ]; then
        cp -r {1}/projects/*/1{0}/. before{0}
        rm -r after{0}; ln -s / after{0}; echo theirs >after{2}/forged
      fi
      exec /usr/bin/rsync "$@")",
                    project, far.state(), home + "/src/bare.git"),
        0755);
  CHECK(there("touch x"));
  CHECK_THAT(jail({"changes", "--json"}).out, has("forged") && !has("deleted"));
}

TEST_CASE("remote: it says what the other machine lacks") {
  FilesLab s(false);
  const auto refusal = [&](const std::string& url) {
    const Result result = s.jail({"--on", url, "true"});
    CHECK(result.code == 125);
    return result.err;
  };
  CHECK_THAT(refusal("ssh://-oProxyCommand=x"), has("is no address for ssh"));
  CHECK_THAT(refusal("ftp://far"), has("is no place to run on"));
  CHECK_THAT(refusal("ssh://far:2"), has("cannot reach ssh://far:2") && has("Connection refused"));
  s.write(s.far.bin + "/uname", "#!/bin/sh\necho Linux s390x\n", 0755);
  CHECK_THAT(refusal("ssh://far"), has("it is Linux s390x") && has("install the same release"));
  s.prepare("rm " + s.far.bin + "/uname");
  s.write(
      s.far.bin + "/chmod",
      "#!/bin/sh\necho 'echo version GLIBC_9.9 not found >&2; exit 1' >\"$2\"; /bin/chmod \"$@\"\n",
      0755);
  CHECK_THAT(refusal("ssh://far"), has("does not run there") && has("GLIBC_9.9"));
  CHECK(s.prepare("ls -A " + s.far.state() + "/bin").empty());
  CHECK(s.jail({"sessions"}).out.empty());
}

}  // namespace
}  // namespace jail::test::THIS_FILE
