// Keys and methods in less usual places of a request, and other users on the same loopback.
#include <linux/netlink.h>
#include <seccomp.h>

#include <csignal>

#include "support/broker_lab.h"
#include "support/catch.h"
#include "support/net_lab.h"
#include "sys/error.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

using network::count;

const std::string kTry = "try() { curl -s -m 60 -o /dev/null -w '%{http_code} ' \"$@\"; }\n";

/// One zstd frame that holds `text` in a raw block (RFC 8878).
std::string zstd_frame(const std::string& text) {
  const size_t block = text.size() << 3 | 1;
  return std::string("\x28\xb5\x2f\xfd\x00\x58", 6) + static_cast<char>(block) +
         static_cast<char>(block >> 8) + static_cast<char>(block >> 16) + text;
}

Command as_user(uid_t uid, Strings argv) {
  return {.argv = std::move(argv), .env = {{"PATH", "/usr/bin:/bin"}}, .before = [uid] {
            sys::check(::seteuid(0), "become root");
            sys::check(::setresuid(uid, uid, uid), "become another user");
          }};
}

/// With `has_diag` false, `command` sees a kernel without sock_diag.
Command on_kernel(bool has_diag, Command command) {
  if (has_diag) return command;
  command.before = [earlier = command.before] {
    if (earlier) earlier();
    scmp_filter_ctx filter = ::seccomp_init(SCMP_ACT_ALLOW);
    const scmp_arg_cmp is_diag{2, SCMP_CMP_EQ, NETLINK_SOCK_DIAG, 0};
    ::seccomp_rule_add_array(filter, SCMP_ACT_ERRNO(EPROTONOSUPPORT), SCMP_SYS(socket), 1,
                             &is_diag);
    sys::check(::seccomp_load(filter), "load the test's filter");
    ::seccomp_release(filter);
  };
  return command;
}

/// Prints the Authorization header of each request.
Strings server_on(int port, const char* address = "127.0.0.1") {
  return {"/usr/bin/python3", "-uc",
          sys::format(R"(
import http.server
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        print(self.headers["Authorization"])
        self.send_response(200)
        self.end_headers()
server = http.server.HTTPServer(("{}", {}), Handler)
print("listening")
server.serve_forever())",
                      address, port)};
}

}  // namespace

TEST_CASE_METHOD(BrokerLab, "strangers: a key is refused in compressed or mislabelled JSON") {
  const std::string padding(100'000, 'a');
  for (const std::string name : {"api_key", "model"}) {
    const std::string json = sys::format(
        R"( {{"text": "{}", "{}": "stranger-0123456789-of-someone-else"}})", padding, name);
    write(name + ".bin", json);
    write(name + ".zst", zstd_frame(json));
    prepare(sys::format("(head -c 9 {0}.bin | gzip; tail -c +10 {0}.bin | gzip) > {0}.gz", name));
  }
  write("binary", padding + padding + padding);
  const auto script = [](const std::string& name) {
    return kTry + "f=" + name + R"(; url=https://a.test/digest
        try -H 'Content-Encoding: gzip' --json @$f.gz $url
        try -H 'Content-Encoding: zstd' --json @$f.zst $url
        try -H 'Content-Encoding: gzip' -H 'Content-Type: text/plain' --data-binary @$f.gz $url
        try -H 'Content-Type: text/plain' --data-binary @$f.bin $url
        try -H 'Content-Type: multipart/form-data' -H 'Transfer-Encoding: chunked' -d @$f.bin $url
    )";
  };
  const std::string profile = "network.own_keys_only = ['a.test']\n" + std::string(kCredential);
  const std::string unknown = "try -H 'Content-Encoding: br' --json @model.bin $url";
  CHECK(inside(script("api_key") + unknown, profile).out == "403 403 403 403 403 403 ");
  CHECK(service.seen().empty());
  CHECK(inside(script("api_key")).out == "200 200 200 200 200 ");
  CHECK(inside(script("model"), profile).out == "200 200 200 200 200 ");

  // What has been looked at arrives whole.
  const std::string uploads = R"(for way in 'X-A: b' 'Transfer-Encoding: chunked'; do
      curl -s -H "$way" -H 'Content-Type: image/png' --data-binary @binary https://a.test/digest; done
      curl -s -H 'Content-Encoding: zstd' --json @model.zst https://a.test/digest)";
  CHECK(inside(uploads, profile).out == inside(uploads).out);
}

TEST_CASE_METHOD(BrokerLab, "requests: a method that the body names counts") {
  const std::string wide = "[[network.rule]]\nhost = 'a.test'\n";
  const std::string script = kTry + R"(url=https://a.test/item
      try -d 'a=1&%5Fmethod=delete' $url
      try -H 'Content-Type:' -H 'Transfer-Encoding: chunked' -d _method=DELETE $url
      try -F a=1 -F _method=delete $url
      try --json '{"a": [{}], "\u005fmethod": "DELETE"}' $url
      try -d 'pay_method=delete&_method=post' $url
      try --form-string 'page=<input name="_method" value="delete">' $url
      try --json '{"a": {"_method": "DELETE"}}' $url)";
  for (const char* rule : {"methods = ['DELETE']\napprove = 'ask'\n", "methods = ['POST']\n"}) {
    const std::string rules = (count(rule, "ask") == 0 ? wide : wide + wide) + rule;
    CHECK(jail_sh(script, with(rules) + Strings{"--no-ask"}).out == "403 403 403 403 200 200 200 ");
  }
  CHECK(jail_sh(script, with(wide)).out == "200 200 200 200 200 200 200 ");
}

TEST_CASE_METHOD(BrokerLab, "a token in the path of a registry's URL works, and stays outside") {
  const std::string token = "q7Rk2mZx9LpB4vTe";
  const std::string feed = "https://b.test/3f2a9c1e-7b4d-4e8a-9c21-5d6e7f8a9b0c/PyPIProxyRemote2/";
  write("~/.npmrc", sys::format("registry=https://a.test/{0}/acme/\n@b:registry={1}\n"
                                "//a.test/{0}/acme/:_authToken=other-secret-1\n",
                                token, feed));
  const Result run = jail_sh(R"sh(cat ~/.npmrc; url=$(sed -n 's/^registry=//p' ~/.npmrc)
      curl -s -H "Authorization: Bearer $(sed -n 's/.*_authToken=//p' ~/.npmrc)" ${url}greet
      curl -s -X PUT ${url}published; curl -s https://a.test/echo/${url#https://}quoted)sh",
                             with("") + Strings{"-p", "node"});
  INFO(run.err);
  CHECK_THAT(run.out, has("/acme/") && has(feed) && !has(token));
  CHECK_THAT(service.seen(), has("GET /" + token + "/acme/greet") && has("other-secret-1") &&
                                 has("/published") && has("/quoted"));
  CHECK(count(service.seen(), token) == 1);
  CHECK_THAT(run.err + jail({"explain", "-p", "node"}).out, has("a.test/TOKEN") && !has(token));
  CHECK(host_sh("grep -rl " + token + " ~/.local/state").out.empty());
}

/// A jailed server that is published on port 3000, and one without jail on 3001.
struct TwoServers {
  explicit TwoServers(bool has_diag)
      : jail(on_kernel(has_diag, s.jailed(Strings{"--publish", "3000"} + server_on(3000)))),
        outside(s.command(server_on(3001))) {
    REQUIRE(jail.read_line() == "listening");
    REQUIRE(outside.read_line() == "listening");
  }

  const Scene s;
  Process jail;
  Process outside;
};

TEST_CASE("a published port is closed to other users") {
  const TwoServers servers(GENERATE(true, false));
  const Strings fetch = {"sh", "-c",
                         kTry + R"(try http://127.0.0.1:3001/; try http://127.0.0.1:3000/
      try --interface lo http://127.0.0.1:3000/; try 'http://[::1]:3000/')"};
  CHECK(run(as_user(kOtherUser, fetch)).out == "200 000 000 000 ");
  for (const uid_t uid : {::getuid(), uid_t{0}, uid_t{33}})
    CHECK(run(as_user(uid, fetch)).out == "200 200 200 200 ");
}

TEST_CASE("a published port takes nothing from a client that has closed its socket already") {
  TwoServers servers(GENERATE(true, false));
  Process& jail = servers.jail;
  // One connection ends with a FIN, one with a reset, and one is only a probe.
  const Strings send = {"/usr/bin/python3", "-c", R"(
import socket, struct
for port in 3000, 3001:
    for resets in 0, 1:
        with socket.create_connection(("127.0.0.1", port)) as client:
            client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", resets, 0))
            client.sendall(b"GET / HTTP/1.0\r\nAuthorization: gone\r\n\r\n")
    socket.create_connection(("127.0.0.1", port)).close())"};
  jail.signal(SIGSTOP);
  REQUIRE(eventually([&] { return state_of(jail.pid()) == 'T'; }));
  CHECK(run(as_user(kOtherUser, send)));
  jail.signal(SIGCONT);
  CHECK(servers.outside.read_line() == "gone");
  CHECK(servers.s.host_sh(kTry + "try -H 'Authorization: mine' http://127.0.0.1:3000/").out ==
        "200 ");
  CHECK(jail.read_line() == "mine");
  jail.signal(SIGTERM);
  CHECK_THAT(jail.finish().err, has("a client closed its socket before jail could tell"));
}

TEST_CASE("a gateway on loopback gets no credential if another user listens on its port") {
  Scene s;
  s.env["TOKEN"] = kSecret;
  const Strings options = {
      "--host-port", "4000", "-p",
      s.write("~/p.toml", "[[credential]]\nenv = 'TOKEN'\nhosts = ['localhost:4000']")};
  const bool has_diag = GENERATE(true, false);
  const Strings fetch = {"sh", "-c",
                         kTry + "try -H \"Authorization: $TOKEN\" http://localhost:4000/"};
  for (const uid_t uid : {kOtherUser, ::getuid(), uid_t{999}}) {
    CAPTURE(uid);
    Process server(as_user(uid, server_on(4000, has_diag ? "127.0.0.1" : "0.0.0.0")));
    REQUIRE(server.read_line() == "listening");
    const Result run = test::run(on_kernel(has_diag, s.jailed(options + fetch)));
    {
      const AsRoot root;
      server.signal(SIGKILL);
    }
    const bool is_other = uid == kOtherUser;
    CHECK(run.out == (is_other ? "403 " : "200 "));
    CHECK(count(run.err, "another user (uid 61001)") == (is_other ? 1U : 0U));
    CHECK(count(server.finish().out, kSecret) == (is_other ? 0U : 1U));
  }
}

}  // namespace jail::test::THIS_FILE
