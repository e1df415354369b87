#include "support/broker_lab.h"
#include "support/catch.h"
#include "support/container.h"
#include "support/net_lab.h"
#include "support/repo_scene.h"
#include "support/ssh_server.h"
#include "support/toolchain_lab.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::test::network::THIS_FILE {
namespace {

/// A scene with the servers of mocks/shared_sockets.py outside the jail.
struct SharedSockets : Scene {
  SharedSockets() {
    write("sockets.py",
          sys::read_file(sys::format("{}/tests/mocks/shared_sockets.py", kSourceDir)).value_or(""));
    servers.emplace(command({"python3", "sockets.py", "serve"}));
    servers->read_line();
  }

  Result tried(const std::string& what, const Strings& options = {}) const {
    return run(landlocked(*this, options + Strings{"python3", "sockets.py", what}));
  }

  /// Ends the servers, which first take every contact that is waiting.
  std::string contacts() {
    REQUIRE(servers->finish());
    return read("~/contacts");
  }

  std::optional<Process> servers;
};

TEST_CASE_METHOD(SharedSockets, "landlock: at each ABI, no server of the host's is reached") {
  for (const int abi : landlock_abis()) {
    cap_landlock_abi(*this, abi);
    const Result inside = tried("reach", {"--read", ".."});
    CAPTURE(abi, inside);
    CHECK(count(inside.out, "\n") == 15);
    CHECK_THAT(inside.out, !has(" ok"));
    CHECK_THAT(inside.err, has("127.0.0.2:61080") && has("--host-port 4001"));
  }
  CHECK(tried("change").out == "done\n");
  CHECK(contacts().empty());
}

TEST_CASE_METHOD(SharedSockets, "landlock: without jail, each of those attempts gets through") {
  const Result outside = host({"python3", "sockets.py", "reach"});
  CAPTURE(outside);
  CHECK(count(outside.out, " ok\n") == 15);
  CHECK(count(contacts(), "\n") == 15);
}

TEST_CASE_METHOD(SharedSockets, "landlock: at each ABI, the command reaches its own servers") {
  for (const int abi : landlock_abis()) {
    cap_landlock_abi(*this, abi);
    const Result inside = tried("own");
    CAPTURE(abi, inside);
    CHECK(count(inside.out, " ok\n") == 10);
    CHECK_THAT(inside.out, has("mptcp EPROTONOSUPPORT\nsctp EPROTONOSUPPORT\n"));
    CHECK_THAT(inside.out, has("device lo\nuntie EPERM\n"));
  }
}

TEST_CASE_METHOD(SharedSockets, "landlock: a granted port or socket opens that one alone") {
  const std::string profile = write("~/socket.toml", "filesystem.sockets = ['host.sock']");
  const Result inside = tried("reach", {"--host-port", "4001", "-p", profile});
  CAPTURE(inside);
  CHECK_THAT(inside.out, has("tcp ok\n") && has("path-in-project ok\n") &&
                             has("path ECONNREFUSED\n") && has("proxy-port ECONNREFUSED\n"));
  // The command cannot stand in for the server on such a port.
  CHECK_THAT(inside.out, has("beside-own EADDRINUSE\n"));
  CHECK_THAT(contacts(), has("path-in-project\n") && !has("abstract") && !has("udp"));
}

TEST_CASE_METHOD(NetLab, "landlock: allowed hosts are reached, with the proxy or without") {
  const Strings rules = {"-p", write("~/rules.toml", "[network]\n" + allowing("a.test late.test"))};
  Process inside(landlocked(*this, rules + shell(R"(
      get() { curl -sfo /dev/null --cacert cert.pem "$@" && echo yes || echo no; }
      get https://a.test; get --noproxy '*' https://a.test
      get --unix-socket $JAIL_RUN_FOLDER/proxy.sock --request-target http://a.test/ http://a.test
      get https://b.test; get --noproxy '*' https://b.test
      getent hosts late.test other.test; echo looked)")));
  const Result result = inside.finish();
  CAPTURE(result);
  CHECK_THAT(result.out, has("yes\nyes\nyes\nno\nno\n198.18.") && !has("other.test"));
  CHECK_THAT(result.err, has("b.test:443") && has("other.test"));
  CHECK_THAT(seen(), has("a.test") && !has("b.test") && !has("other.test"));
  CHECK_THAT(jail({"log", "--json"}).out,
             has("\"exec\"") && has("curl") && has("b.test") && has("weaker than full"));
  CHECK(outside({"curl", "-sf", "--cacert", "cert.pem", "https://b.test"}));
}

TEST_CASE_METHOD(NetLab, "landlock: the proxy serves no process outside the jail") {
  const std::string listeners =
      "awk '$4 == \"0A\" { split($2, at, \":\"); print at[2] }' /proc/net/tcp /proc/net/tcp6";
  const Strings before = sys::split(prepare(listeners), '\n');
  const Strings rules = {"-p", write("~/rules.toml", "[network]\n" + allowing("a.test"))};
  Process inside(landlocked(
      *this, rules + shell("echo up; read go; curl -sfo /dev/null http://a.test/inside")));
  REQUIRE(inside.read_line() == "up");
  Strings added = sys::split(prepare(listeners), '\n');
  std::erase_if(added, [&](const std::string& port) { return sys::contains(before, port); });
  REQUIRE(added.size() == 1);

  Process stranger(command(python(sys::format(R"(
import socket
s = socket.create_connection(('127.0.0.1', 0x{}))
s.sendall(b'GET http://a.test/stranger HTTP/1.1\r\nHost: a.test\r\n\r\n')
print('sent', flush=True)
try: print(s.recv(99))
except ConnectionResetError: print(b''))",
                                              added.front()))));
  REQUIRE(stranger.read_line() == "sent");
  CHECK(inside.finish("\n"));
  CHECK(stranger.finish().out == "b''\n");
  CHECK_THAT(seen(), has("/inside") && !has("/stranger"));
}

TEST_CASE_METHOD(BrokerLab, "landlock: a credential is brokered") {
  const Result inside = landlocked_sh(
      *this, "echo $TOKEN; curl -sS -H \"Authorization: Bearer $TOKEN\" https://a.test/ >/dev/null",
      with(kCredential));
  CAPTURE(inside);
  CHECK(inside);
  CHECK_THAT(inside.out, !has(kSecretTail));
  CHECK_THAT(service.last(), has(kSecret));
}

TEST_CASE("landlock: npm installs from the user's mirror, and Node's fetch reaches it") {
  const Scene s;
  const Mirror mirror(s, "localhost");
  s.write("~/.npmrc",
          sys::format("registry={}/npm/\naudit=false\nupdate-notifier=false\n", mirror.url()));
  s.write("package.json", "{}");
  s.write("get.js",
          sys::format("fetch('{}/npm/greet').then(r => console.log(r.status))", mirror.url()));
  const Result inside =
      landlocked_sh(s, "npm install greet >&2 && node -r greet get.js", {"-p", "node"});
  CAPTURE(inside);
  CHECK(inside.out == "hello from npm\n200\n");
  CHECK_FALSE(s.exists("~/.npm"));
}

TEST_CASE_METHOD(RepoScene, "landlock: git pushes over ssh, with the host's agent and names") {
  const SshServer server(*this, "git.test");
  server.make_known();
  const SshAgent agent(*this);
  write("~/.ssh/config", "Host forge\n  HostName git.test\n");
  prepare("git init -q --bare ~/remote.git");
  const Strings options = {
      "-p", write("~/ssh.toml", "ssh.hosts = ['git.test']\nnetwork.allow_private = ['*']")};
  const Result push = landlocked_sh(*this, R"(set -e
      echo new > new.txt; git add -A; git commit -qm pushed
      git remote add origin forge:remote.git; git push -qu origin main)",
                                    options);
  CAPTURE(push);
  CHECK(push);
  CHECK(prepare("git -C ~/remote.git log -1 --format=%s main") == "pushed\n");
  CHECK(prepare("git config branch.main.remote") == "origin\n");
  CHECK(run(landlocked(*this, options + Strings{"ssh", "forge", "echo", "in"})).out == "in\n");
}

}  // namespace
}  // namespace jail::test::network::THIS_FILE
