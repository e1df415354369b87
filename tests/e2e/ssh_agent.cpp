#include "support/catch.h"
#include "support/ssh_server.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

class AgentScene : public Scene {
 public:
  /// Options for a jail whose [ssh] table is `table`. The network allows other.test too.
  Strings with(const std::string& table) const {
    const char* network = "[network]\nallow = ['other.test:2222']\nallow_private = ['*.test']\n";
    // The keys that these tests use inside.
    return {"--unhide", "host-identity",
            "--unhide", "extra",
            "-p",       write("~/ssh.toml", network + ("[ssh]\n" + table))};
  }

  /// `ssh WORDS`, trusting any server, so that only the agent can be what refuses.
  static std::string ssh(const std::string& words) {
    return "ssh -F none -o BatchMode=yes -o IdentityFile=none -o StrictHostKeyChecking=no "
           "-o UserKnownHostsFile=/dev/null -o GlobalKnownHostsFile=/dev/null " +
           words;
  }

  /// Lists made.test, whose key the client of mocks/ssh_client.py holds, and returns the command
  /// that runs `code` after that client.
  Strings client(const std::string& code) const {
    const std::string mock =
        sys::read_file(sys::format("{}/tests/mocks/ssh_client.py", kSourceDir)).value_or("");
    prepare("openssl genpkey -algorithm ed25519 -out host-identity");
    const char* line =
        "import base64; print('made.test ssh-ed25519', "
        "base64.b64encode(host_key()).decode())";
    write("~/.ssh/known_hosts", host({"python3", "-c", mock + line}).out);
    return {"python3", "-c", mock + code};
  }

 private:
  SshAgent agent_{*this};
};

}  // namespace

TEST_CASE("ssh: the agent logs in to a listed host, and to no other") {
  const AgentScene s;
  const SshServer listed(s, "git.test", 22, GENERATE("ed25519", "ecdsa", "rsa"));
  const SshServer other(s, "other.test", 2222);
  listed.make_known();
  other.make_known();
  const Strings options = s.with("hosts = ['git.test']");

  const Result allowed = s.jail_sh(s.ssh("-q git.test echo in"), options);
  CHECK(allowed.out == "in\n");
  CHECK_THAT(allowed.err, !has("jail:"));
  CHECK(listed.logins() == 1);

  const std::string stray = s.ssh("-p 2222 other.test true");
  const Result refused = s.jail_sh(stray, options);
  CHECK(refused.code == 255);
  const std::string print = s.prepare("ssh-keygen -lf " + other.host_key() + " | cut -d' ' -f2");
  CHECK_THAT(refused.err,
             has("Permission denied (publickey)") &&
                 has("the ssh agent refused a login to the host with the key " + print));
  CHECK(other.logins() == 0);
  CHECK(s.host_sh(stray));
  CHECK(s.jail_sh(stray, s.with("hosts = ['other.test:2222']")));
}

TEST_CASE("ssh: a host is known by a hashed entry or by its certificate, until it is revoked") {
  const AgentScene s;
  const SshServer server(s, "git.test", 2200, "ed25519", true);
  const Strings options = s.with("hosts = ['git.test:2200']");
  const std::string login = s.ssh("-p 2200 git.test true");
  server.make_known();
  s.prepare("ssh-keygen -Hf ~/.ssh/known_hosts");
  REQUIRE(s.read("~/.ssh/known_hosts").starts_with("|1|"));
  CHECK(s.jail_sh(login, options));

  const std::string authority = "@cert-authority *.test " + s.read(server.authority() + ".pub");
  s.write("~/.ssh/known_hosts", authority);
  CHECK(s.jail_sh(login, options));
  s.write("~/.ssh/known_hosts", authority + "@revoked * " + s.read(server.host_key() + ".pub"));
  CHECK_THAT(s.jail_sh(login, options).err, has("the ssh agent refused a login"));
  CHECK(server.logins() == 2);
}

TEST_CASE("ssh: a listed host cannot use the agent through forwarding") {
  const AgentScene s;
  const SshServer server(s, "git.test");
  server.make_known();
  const std::string twice = s.ssh("-A git.test " + s.ssh("git.test true"));
  CHECK(s.host_sh(twice));
  const Result result = s.jail_sh(twice, s.with("hosts = ['git.test']"));
  CHECK(result.code == 255);
  CHECK_THAT(result.err, has("refused to be forwarded"));
  CHECK(server.logins() == 3);
}

TEST_CASE("ssh: only the login of the proven session is signed") {
  const AgentScene s;
  const Strings client = s.client(R"(
print(Client().bind().logs_in(), Client().bind().logs_in(host=host_key()))
print(Client().logs_in(),
      Client().bind(signed=b'another session').logs_in(),
      Client().bind(forwarding=True).logs_in(),
      Client().bind().bind().logs_in(),
      Client().bind().logs_in(session=b'x' * 32),
      Client().bind().logs_in(host=Client().key),
      Client().bind().logs_in(tail=b'more'),
      Client().bind().signs(b'anything'),
      Client().signs(b'anything'))
)");
  CHECK(s.host(client).out == "True True\nTrue True True True True True True True True\n");
  CHECK(s.jail(s.with("hosts = ['made.test']\nsign_commits = true") + client).out ==
        "True True\nFalse False False False False False False False False\n");
}

TEST_CASE("ssh: a surprise ends that connection only") {
  const AgentScene s;
  const Strings client = s.client(R"(
patient = Client().bind()
stalled = Client()
stalled.socket.send(b'\0\0\0\x09\x0d')
for raw in [b'\xff\xff\xff\xff', b'\0\1\0\1', bytes(4), strings(b'\x63'), strings(b'\x0bmore'),
            strings(b'\x0d\xff\xff\xff\xff'), strings(b'\x1b' + strings(b'session-bind@openssh.com'))]:
    assert Client().send(raw) == b'', raw
assert patient.ask(b'\x1b' + strings(b'query')) == b'\x05'
crowd = [Client() for _ in range(200)]
print(sum(bool(each.key) for each in crowd), patient.logs_in())
)");
  const Result result = s.jail(Strings{"-q"} + s.with("hosts = ['made.test']") + client);
  CHECK(result.out + result.err == "126 True\n");
}

TEST_CASE("ssh: ssh-add can list the keys, and change nothing") {
  const AgentScene s;
  s.prepare("ssh-keygen -q -N '' -t ed25519 -f extra; cp " + ssh_user_key(s) + ".pub user.pub");
  s.write("askpass", "#!/bin/sh\necho word\n", 0755);
  const std::string keys = s.prepare("ssh-add -L");
  const std::string change =
      sys::format("SSH_ASKPASS=./askpass SSH_ASKPASS_REQUIRE=force ssh-add {}",
                  GENERATE("extra", "-t 60 extra", "-d user.pub", "-D", "-x"));
  CAPTURE(change);
  const Result result = s.jail_sh("ssh-add -L; " + change, s.with("sign_commits = true"));
  CHECK(result.code == 1);
  CHECK(result.out == keys);
  CHECK_THAT(result.err, has("refused to add, remove or lock keys"));
  CHECK(s.prepare("ssh-add -L") == keys);
  CHECK(s.host_sh(change));
  CHECK(s.host_sh("ssh-add -L").out != keys);
}

TEST_CASE("ssh: it signs for git only, and only if asked") {
  const AgentScene s;
  const SshServer server(s, "git.test");
  server.make_known();
  s.prepare("cp " + ssh_user_key(s) + ".pub user.pub");
  const std::string sign = "echo text | ssh-keygen -Y sign -f user.pub -n ";
  CHECK(s.host_sh(sign + "file"));
  CHECK(s.jail_sh(sign + "git", s.with("sign_commits = true")));
  for (const auto& [purpose, table, said] :
       {std::tuple("file", "sign_commits = true", "not for git"),
        std::tuple("git", "hosts = ['git.test']", "set ssh.sign_commits = true")}) {
    const Result result = s.jail_sh(sign + purpose, s.with(table));
    CHECK_FALSE(result);
    CHECK_THAT(result.err, has(said));
  }
}

TEST_CASE("ssh: git signs a commit and pushes it") {
  const AgentScene s;
  const SshServer server(s, "git.test");
  server.make_known();
  s.write("~/.gitconfig", "[user]\nname = Tester\nemail = t@a.test\n");
  s.write("~/signers", "t@a.test " + s.read(ssh_user_key(s) + ".pub"));
  s.prepare("git init -q -b main; git init -q --bare ~/remote.git");
  CHECK(s.jail_sh("git commit --allow-empty -m signed && git push git.test:remote.git main",
                  s.with("hosts = ['git.test']\nsign_commits = true")));
  CHECK(
      s.host_sh("git -C ~/remote.git -c gpg.ssh.allowedSignersFile=~/signers verify-commit main"));
}

TEST_CASE("ssh: there is no agent inside unless a trusted layer asks") {
  const AgentScene s;
  s.write(".jail.toml", "ssh.sign_commits = true");
  CHECK(s.jail_sh("ssh-add -l").code == 2);
  CHECK(s.jail_sh("SSH_AUTH_SOCK=" + s.env.at("SSH_AUTH_SOCK") + " ssh-add -l",
                  s.with("sign_commits = true"))
            .code == 2);
  REQUIRE(s.jail({"trust", "--yes"}));
  CHECK(s.jail_sh("ssh-add -l"));
}

TEST_CASE("ssh: what is missing or wrong is named, and nothing runs") {
  AgentScene s;
  const SshServer server(s, "git.test");
  const auto refusal = [&](const std::string& table, const Strings& more = {}) {
    const Result result = s.jail(s.with(table) + more + Strings{"touch", "ran"});
    CHECK(result.code == 125);
    return result.err;
  };
  const std::string table = "hosts = ['git.test']";
  const auto explained = [&] { return s.jail(Strings{"explain"} + s.with(table)).out; };
  CHECK_THAT(refusal("hosts = ['*.test']"), has("wildcard"));
  CHECK_THAT(refusal("hosts = ['git@git.test']"), has("write: \"git.test\""));
  CHECK_THAT(refusal(table), has("git.test:22 has no valid key") && has("ssh git.test"));
  CHECK_THAT(explained(), has("not in known_hosts"));
  server.make_known();
  CHECK_THAT(explained(), has("login") && !has("not in known_hosts"));
  CHECK_THAT(refusal("hosts = ['git.test:2200']"), has("ssh -p 2200 git.test"));

  s.prepare("mv ~/.ssh/known_hosts .; ln -s $PWD/known_hosts ~/.ssh");
  CHECK_THAT(refusal(table), has("a jailed command could write that file"));
  s.env["SSH_AUTH_SOCK"] = s.link("agent", s.env["SSH_AUTH_SOCK"]);
  CHECK_THAT(refusal("sign_commits = true"), has("in the command's reach"));
  s.env["SSH_AUTH_SOCK"] = s.path("~/gone.sock");
  CHECK_THAT(refusal("sign_commits = true"), has("cannot reach the ssh agent") && has("ssh-add"));
  s.env.erase("SSH_AUTH_SOCK");
  CHECK_THAT(refusal("sign_commits = true"), has("SSH_AUTH_SOCK is not set"));
  CHECK_THAT(explained(), has("no agent"));
  CHECK_FALSE(s.exists("ran"));
}

}  // namespace jail::test::THIS_FILE
