#include "support/catch.h"
#include "support/scene.h"

namespace jail::test::THIS_FILE {
namespace {

struct SshFiles : Scene {
  /// What the ssh inside would use for `name`.
  std::string settings(const std::string& name, const Strings& options = {}) const {
    const Result result = jail(options + Strings{"--allow", "git.test:22", "ssh", "-G", name});
    CHECK(result);
    return result.out;
  }

  std::string known_hosts(const Strings& options) const {
    return jail_sh("cat /run/jail/ssh/known_hosts", options).out;
  }
};

TEST_CASE_METHOD(SshFiles, "ssh gets the harmless settings of allowed hosts", "[ssh]") {
  write("~/.ssh/more/work", "Host work # the forge\n  hostname=git.test\n  HostKeyAlias forge\n");
  write("~/.ssh/config", R"(
Include more/* config
Host git
  HostName %h.test
  User "DOMAIN\\a b"
Host hidden
  HostName hidden.test
  User hidden
Match exec "touch ~/ran"
  User matched
Host * !git.test
  User git
  IdentityFile ~/.ssh/hidden_key
  ProxyCommand hidden-jump %h
  ForwardAgent yes
Host *.test
  User plain
)");
  CHECK_THAT(settings("work"), has("\nhostname git.test\n") && has("\nuser git\n") &&
                                   has("hostkeyalias forge") && has("forwardagent no") &&
                                   !has("hidden"));
  CHECK_THAT(settings("git"), has("\nhostname git.test\n") && has("\nuser DOMAIN\\a b\n"));
  CHECK_THAT(settings("git.test"), has("\nuser plain\n"));
  CHECK_THAT(settings("new.test", {"--allow", "*.test:2222"}), has("\nuser git\n"));
  CHECK_THAT(
      jail_sh("cat /etc/ssh/ssh_config /run/jail/ssh/* ~/.ssh/*", {"--allow", "git.test:22"}).out,
      has("forge") && !has("hidden"));
  CHECK_FALSE(exists("~/ran"));
}

TEST_CASE_METHOD(SshFiles, "ssh gets the known keys of allowed hosts only", "[ssh]") {
  write("~/.ssh/known_hosts", R"(# git.test type comment
git.test,hidden.test,192.0.2.1 type ONE me@laptop
[git.test]:2222 type TWO
hidden.test type THREE
a.corp.test	type FOUR
denied.corp.test type FIVE
@cert-authority *.corp.test,!lab.corp.test,!x.hidden.test,*.hidden.test type SIX
@revoked hidden.test type SEVEN
broken
)");
  CHECK(known_hosts({"--allow", "git.test:22"}) == "git.test type ONE\n@revoked * type SEVEN\n");
  CHECK(known_hosts({"--allow", "*.corp.test:22", "--deny", "denied.corp.test"}) ==
        "a.corp.test type FOUR\n@cert-authority *.corp.test,!lab.corp.test type SIX\n"
        "@revoked * type SEVEN\n");
}

TEST_CASE_METHOD(SshFiles, "a run that cannot use ssh learns nothing of it", "[ssh]") {
  write("~/.ssh/known_hosts", "git.test type KEY\n");
  write("~/.ssh/config", "Host forge\n  HostName git.test\n");
  const std::string look = "cat /etc/ssh/ssh_config /run/jail/ssh/* ~/.ssh/*";
  CHECK_THAT(jail_sh(look, {"--allow", "git.test:22"}).out, has("KEY") && has("forge"));
  for (const Strings& options : {Strings{"--allow", "git.test", "--allow", "git.test:443"},
                                 Strings{"--allow", "git.test:22", "--offline"},
                                 Strings{"--allow", "git.test:22", "--hide", "~/.ssh"},
                                 Strings{"--allow", "git.test:22", "--deny", "git.test"}}) {
    CHECK_THAT(jail_sh(look, options).out, !has("KEY") && !has("forge"));
  }
}

TEST_CASE_METHOD(SshFiles, "ssh reads the files that the system's settings include", "[ssh]") {
  Command command = jailed({"--allow", "git.test:22", "ssh", "-G", "git.test"});
  command.before = with_mounts(R"(
    mount -t tmpfs -o mode=755 tmpfs /etc/ssh/ssh_config.d
    cd /etc/ssh/ssh_config.d
    echo 'ConnectTimeout 77' > 10-plain.conf
    echo 'ServerAliveInterval 88' > elsewhere
    ln -s elsewhere 20-linked.conf)");
  const Result result = run(command);
  CHECK(result);
  CHECK_THAT(result.out, has("connecttimeout 77") && has("serveraliveinterval 88"));
}

}  // namespace
}  // namespace jail::test::THIS_FILE
