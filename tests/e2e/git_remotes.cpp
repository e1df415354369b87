#include "support/catch.h"
#include "support/https_site.h"
#include "support/ssh_server.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

constexpr const char* kCommit = "git -c user.name=Dev -c user.email=dev@corp.test commit -q";

struct Remotes : Scene {
  /// Makes a bare repository with one commit, "first", on main.
  void make_remote(const std::string& folder) const {
    prepare(sys::format(R"(
      git init -q -b main ~/seed
      (cd ~/seed; {} --allow-empty -m first)
      git clone -q --bare ~/seed {}
      git init -q -b main)",
                        kCommit, folder));
  }

  /// Clones, adds a remote, fetches and pushes, all inside, and looks at the result from outside.
  void work_with(const std::string& url, const std::string& folder, const Strings& options) const {
    const Result result = jail_sh(sys::format(R"(set -e
      git clone -q {0} /tmp/clone
      git -C /tmp/clone log --format=%s
      git remote add origin {0}
      git fetch -q origin
      git checkout -q -b topic --no-track origin/main
      {1} --allow-empty -m second
      git push -q -u origin topic >/dev/null)",
                                              url, kCommit),
                                  options);
    CAPTURE(result);
    CHECK(result.code == 0);
    CHECK(result.out == "first\n");
    CHECK(host({"git", "-C", folder, "log", "--format=%s", "topic"}).out == "second\nfirst\n");
    CHECK(host_sh("git rev-parse --abbrev-ref topic@{upstream}").out == "origin/topic\n");
  }

  Strings allowing(const std::string& host) const {
    return names_on_loopback(*this) + Strings{"--allow", host};
  }
};

struct HttpsRemote : Remotes {
  HttpsRemote() { make_remote(bare); }

  HttpsSite site{*this, {"git.test", "other.test"}};
  std::string bare = site.folder() + "/app.git";
};

struct SshRemote : Remotes {
  SshRemote() { make_remote(bare); }

  /// The key is granted as a file. ssh is otherwise as the jail has set it up.
  Strings with_key(const std::string& host) const {
    const std::string key = ssh_user_key(*this);
    return allowing(host) + Strings{"--read", key, "--env", "GIT_SSH_COMMAND=ssh -i " + key};
  }

  Result list_outside(const std::string& url) const {
    return host({"env", "GIT_SSH_COMMAND=" + ssh_command(*this) + " -i " + ssh_user_key(*this),
                 "git", "ls-remote", url});
  }

  std::string bare = path("~/app.git");
};

TEST_CASE_METHOD(HttpsRemote, "git clones, fetches and pushes over HTTPS", "[git]") {
  env["GIT_SSL_CAINFO"] = site.authority();
  env["GIT_TOKEN"] = "dummy-token";
  const std::string askpass = write("~/askpass", "#!/bin/sh\necho \"$GIT_TOKEN\"\n", 0755);
  work_with("https://dev@git.test/app.git", bare,
            allowing("git.test") + Strings{"--read", askpass, "--env", "GIT_TOKEN", "--env",
                                           "GIT_ASKPASS=" + askpass});
}

TEST_CASE_METHOD(HttpsRemote, "git does not reach an unlisted HTTPS remote", "[git]") {
  env["GIT_SSL_CAINFO"] = site.authority();
  const std::string list = "git ls-remote https://other.test/app.git";
  const Result result = jail_sh(list, allowing("git.test"));
  CHECK_FALSE(result);
  CHECK_THAT(result.err, has("--allow other.test"));
  CHECK(site.seen().empty());
  CHECK(host_sh(list));
}

TEST_CASE_METHOD(HttpsRemote, "git's stored credentials stay outside", "[git]") {
  env["GIT_SSL_CAINFO"] = site.authority();
  write("~/.git-credentials", "https://dev:dummy-token@git.test\n", 0600);
  write("~/.gitconfig", "[credential]\nhelper = store\n");
  prepare(sys::format("{} --allow-empty -m mine", kCommit));
  const std::string push = "cat ~/.git-credentials; git push https://git.test/app.git main:mine";
  const Result inside = jail_sh(push, allowing("git.test"));
  CHECK_THAT(inside.err, has("could not read Username"));
  CHECK(inside.out.empty());
  const Result outside = host_sh(push);
  CHECK(outside);
  CHECK_THAT(outside.out, has("dummy-token"));
}

TEST_CASE_METHOD(SshRemote, "git clones, fetches and pushes over ssh", "[git]") {
  const SshServer server(*this, "git.test");
  server.make_known();
  if (GENERATE(false, true)) prepare("ssh-keygen -q -H -f ~/.ssh/known_hosts");
  work_with("git.test:app.git", bare, with_key("git.test:22"));
}

TEST_CASE_METHOD(SshRemote, "git follows an ssh alias to another port", "[git]") {
  const SshServer server(*this, "git.test", 2222);
  server.make_known();
  prepare("ssh-keygen -q -H -f ~/.ssh/known_hosts");
  write("~/.ssh/config", "Host work\n  HostName git.test\n  Port 2222\n  ProxyCommand false\n");
  work_with("work:app.git", bare, with_key(GENERATE("git.test:2222", "*.test:2222")));
}

TEST_CASE_METHOD(SshRemote, "git trusts a host by the user's certificate authority", "[git]") {
  const SshServer server(*this, "git.test", 22, "ed25519", true);
  write("~/.ssh/known_hosts", "@cert-authority *.test " + read(server.authority() + ".pub"));
  const Strings options = with_key(GENERATE("git.test:22", "*.test:22"));
  CHECK(jail_sh("git ls-remote git.test:app.git", options));
}

TEST_CASE_METHOD(SshRemote, "git does not reach an unlisted ssh remote", "[git]") {
  const SshServer server(*this, "git.test");
  server.make_known();
  CHECK_FALSE(
      jail_sh("git ls-remote git.test:app.git", with_key(GENERATE("other.test:22", "git.test"))));
  CHECK_THAT(server.log(), !has("Connection"));
  CHECK(server.logins() == 0);
  CHECK(list_outside("git.test:app.git"));
}

TEST_CASE_METHOD(SshRemote, "ssh refuses a host key that is unknown, changed or revoked", "[git]") {
  const SshServer server(*this, "git.test");
  const std::string line = server.known_hosts_line();
  const std::string list = "git ls-remote git.test:app.git";
  write("~/.ssh/config", "StrictHostKeyChecking no\n");
  for (const std::string& known : {std::string(), "git.test " + read(ssh_user_key(*this) + ".pub"),
                                   line + "@revoked " + line}) {
    write("~/.ssh/known_hosts", known);
    CHECK_THAT(jail_sh(list, with_key("git.test:22")).err, has("Host key verification failed"));
  }
  CHECK(server.logins() == 0);
  write("~/.ssh/known_hosts", line);
  CHECK(jail_sh(list, with_key("git.test:22")));
}

TEST_CASE_METHOD(SshRemote, "the user's ssh keys stay outside", "[git]") {
  const SshServer server(*this, "git.test");
  server.make_known();
  write("~/.ssh/id_ed25519", read(ssh_user_key(*this)), 0600);
  const Result result =
      jail_sh("cat ~/.ssh/id_ed25519; git ls-remote git.test:app.git", allowing("git.test:22"));
  CHECK(result.out.empty());
  CHECK_THAT(result.err, has("Permission denied (publickey)"));
  CHECK(list_outside("git.test:app.git"));
}

}  // namespace
}  // namespace jail::test::THIS_FILE
