#include "support/catch.h"
#include "support/net_lab.h"

namespace jail::test::network::THIS_FILE {
namespace {

TEST_CASE_METHOD(NetLab, "curl reaches allowed hosts, and only those, by every way out", "[net]") {
  const std::string way =
      GENERATE("", "--proxytunnel", "--proxy socks5h://127.0.0.1:61080", "--noproxy '*'");
  CAPTURE(way);
  const auto fetch = [&](const std::string& how, const std::string& host) {
    return shell("curl -sf --cacert cert.pem " + how + " http://" + host + " https://" + host);
  };
  const std::string rules = allowing("a.test");
  CHECK(inside(rules, fetch(way, "A.test.")).code == 0);
  CHECK(inside(rules, fetch(way, "a.test")).out == "hello a.test\nhello a.test\n");

  const auto blocked = inside(rules, fetch(way, "b.test"));
  CHECK(blocked.out.empty());
  CHECK_THAT(blocked.err, has("--allow b.test"));
  CHECK_THAT(seen(), !has("b.test"));
  CHECK(outside(fetch("", "b.test")).out == "hello b.test\nhello b.test\n");
}

TEST_CASE_METHOD(NetLab, "Node's fetch reaches allowed hosts, and only those", "[net]") {
  const Strings fetch{"env", "NODE_EXTRA_CA_CERTS=cert.pem", "node", "-e", R"(
(async () => {
  for (const url of ["http://a.test", "https://a.test", "https://b.test"])
    console.log(await fetch(url).then(reply => reply.status, () => "failed"));
})())"};
  CHECK(inside(allowing("a.test"), fetch).out == "200\n200\nfailed\n");
  CHECK(outside(fetch).out == "200\n200\n200\n");
}

TEST_CASE_METHOD(NetLab, "Python's urllib reaches allowed hosts, and only those", "[net]") {
  const Strings fetch = python(R"(
from urllib.request import urlopen
tls = ssl.create_default_context(cafile="cert.pem")
for url in "http://a.test", "https://a.test", "http://b.test", "https://b.test":
    print(attempt(lambda: urlopen(url, context=tls).status), end=" "))");
  CHECK(inside(allowing("a.test"), fetch).out == "200 200 HTTPError URLError ");
  CHECK(outside(fetch).out == "200 200 200 200 ");
}

TEST_CASE_METHOD(NetLab, "the proxy also serves its Unix socket", "[net]") {
  const auto result = inside(allowing("a.test"), python(R"(
for host in b"a.test", b"b.test":
    proxy = socket.socket(socket.AF_UNIX)
    proxy.connect("/run/jail/proxy.sock")
    proxy.sendall(b"GET http://%s/ HTTP/1.1\r\n\r\n" % host)
    print(response(proxy)[:3]))"));
  CHECK(result.out == "200\n403\n");
}

TEST_CASE_METHOD(NetLab, "an empty list, a deny and offline each let nothing out", "[net]") {
  const std::string rules = GENERATE(std::string(), allowing("a.test") + "deny = ['*.test']",
                                     allowing("a.test") + "offline = true");
  const Strings reach = python("print(*(attempt(way, 'a.test', 80) for way in WAYS))");
  CHECK(inside(rules, reach).out == "ConnectionRefusedError ConnectionRefusedError gaierror\n");
  CHECK(outside(shell("curl -s a.test")).out == "hello a.test\n");
}

TEST_CASE_METHOD(NetLab, "names match on label boundaries, and ports as listed", "[net]") {
  const auto result = inside(allowing("a.test *.b.test"), python(R"(
for target in (b"A.TEST.:80", b"sub.b.test:80", b"b.test:80", b"sub.a.test:80", b"aa.test:80",
               b"a.test.evil.test:80", b"a.test:8080", b"127.0.0.1:80", b"[::ffff:7f00:1]:80",
               b"a.test\0.evil.test:80", b"a.test@b.test:80", b"127.1:80", b"a.test"):
    print(status(b"CONNECT %s HTTP/1.1\r\n\r\n" % target), end=" ")
print(attempt(dial, "a.test", 8080), attempt(socks, "a.test\0.evil.test", 80)))"));
  CHECK(result.out ==
        "200 200 403 403 403 403 403 403 403 400 400 400 400 "
        "ConnectionRefusedError ConnectionRefusedError\n");
  CHECK(outside(shell("curl -s aa.test a.test:8080")).out == "hello aa.test\nhello a.test:8080\n");
}

TEST_CASE_METHOD(NetLab, "a refusal names the host and the fix; a failure is a 502", "[net]") {
  const auto result = inside(allowing("a.test:7999 nowhere.test"), python(R"(
print(ask(b"GET http://b.test:81/ HTTP/1.1\r\n\r\n"))
print(status(b"CONNECT a.test:7999 HTTP/1.1\r\n\r\n"),
      status(b"GET http://nowhere.test/ HTTP/1.1\r\n\r\n"),
      ask(b"GET / HTTP/1.1\r\nHost: nowhere.test\r\n\r\n", ("nowhere.test", 80))[9:12], end=" ")
for request in ("b.test", 80), ("nowhere.test", 80), ("a.test", 7999), ("a.test", 7999, 2):
    print(ord(ask(socks_request(*request))[3]), end=" "))"));
  CHECK(result.out.starts_with("HTTP/1.1 403 "));
  CHECK_THAT(result.out, has("jail: blocked b.test:81: no profile allows it"));
  CHECK_THAT(result.out, has("--allow b.test:81"));
  CHECK(result.out.ends_with("502 502 502 2 4 5 7 "));
}

TEST_CASE_METHOD(NetLab, "no lookup leaves for a name that is not allowed", "[net]") {
  const auto result = inside(allowing("asked.test"), python(R"(
for name in "secret.test", "asked.test":
    print(*(attempt(way, name, 80) for way in (connect, socks)))
print(attempt(dial, "secret.test", 80)))"));
  CHECK(result.out.ends_with("gaierror\n"));
  CHECK_THAT(seen(), has("lookup asked"));
  CHECK_THAT(seen(), !has("secret"));
  outside(python("attempt(dial, 'secret.test', 80)"));
  CHECK_THAT(seen(), has("lookup secret"));
}

TEST_CASE_METHOD(NetLab, "an allowed name that resolves to loopback is refused", "[net]") {
  const Strings fetch = shell(
      "curl -s a.test; curl -s --noproxy '*' a.test;"
      "curl -s --noproxy '' -x 127.0.0.1:61080 localhost six.test:8086");
  const std::string rules = "allow = ['a.test', 'localhost', 'six.test:8086']\n";
  const auto refused = inside(rules, fetch);
  CHECK(count(refused.out, "resolves to a loopback address") == 4);
  CHECK_THAT(refused.err, has("allow_private"));
  CHECK(seen().empty());
  CHECK(count(inside(rules + "allow_private = ['*']", fetch).out, "hello") == 4);
}

TEST_CASE_METHOD(NetLab, "a denied address is not reached under a name", "[net]") {
  const Strings fetch = shell("curl -s a.test");
  CHECK_THAT(inside(allowing("a.test") + "deny = ['127.0.0.1']", fetch).out, has("is denied"));
  CHECK(inside(allowing("a.test"), fetch).out == "hello a.test\n");
}

TEST_CASE_METHOD(NetLab, "a listed address works, also when it is dialled directly", "[net]") {
  const Strings reach = python(R"(
for way in WAYS:
    print(attempt(lambda: until(way("127.0.0.1", 7001), b"\n").strip()), end=" "))");
  CHECK(inside("allow = ['127.0.0.1:7001']", reach).out == "welcome welcome welcome ");
  CHECK(count(inside("allow = ['*:7001']", reach).out, "ConnectionRefusedError") == 3);
}

TEST_CASE_METHOD(NetLab, "a TLS hello must name the allowed host", "[net]") {
  const std::string hellos = R"(
for way in ways:
    for name, record_size in ("a.test", 999), ("a.test", 9), ("b.test", 999), ("b.test", 9), (None, 999):
        print(tls_answer(way("a.test", 443), tls_hello(name), record_size), end=" "))";
  const auto result = inside(allowing("a.test"), python("ways = WAYS" + hellos));
  CHECK(count(result.out, "handshake handshake alert alert alert ") == 3);
  CHECK_THAT(result.err, has("its TLS hello named another host, b.test"));
  CHECK(count(seen(), "hello ") == count(seen(), "hello a.test"));
  CHECK(count(outside(python("ways = [dial]" + hellos)).out, "handshake") == 5);
}

TEST_CASE_METHOD(NetLab, "a hello to a listed address may name allowed hosts only", "[net]") {
  const auto result = inside("allow = ['127.0.0.1', 'a.test']", python(R"(
for name in None, "a.test", "b.test":
    print(tls_answer(connect("127.0.0.1", 443), tls_hello(name)), end=" "))"));
  CHECK(result.out == "handshake handshake alert ");
}

TEST_CASE_METHOD(NetLab, "every plain request in a tunnel must name the allowed host", "[net]") {
  const std::string requests = R"(
import time
for way in ways:
    for second in (b"GET / HTTP/1.1\r\nHost: b.test", b"GET http://b.test/ HTTP/1.1\r\nHost: a.test"):
        tunnel = way("a.test", 80)
        for piece in b"GE", b"T / HT", b"TP/1.1\r\nHost: a.test\r\n\r\n":
            tunnel.sendall(piece)
            time.sleep(0.02)
        print(response(tunnel), end=" ")
        tunnel.sendall(second + b"\r\n\r\n")
        print(response(tunnel)[:3]))";
  const auto result = inside(allowing("a.test"), python("ways = WAYS" + requests));
  CHECK(count(result.out, "200 hello a.test 403\n") == 6);
  CHECK_THAT(seen(), !has("b.test"));
  CHECK(count(outside(python("ways = [dial]" + requests)).out, "200 hello a.test 200\n") == 2);
}

TEST_CASE_METHOD(NetLab, "refusals are told once, escaped, and without the quiet ones", "[net]") {
  const auto result = inside("quiet = ['hush.test']", python(R"(
for name in ["b.test"] * 5 + ["hush.test"]:
    attempt(connect, name, 443)
attempt(dial, "hush.test", 443)
resolver = socket.socket(type=socket.SOCK_DGRAM)
resolver.sendto(dns_query(b"x\x1b[2J\n.test"), ("127.0.0.1", 53))
print(resolver.recv(512)[3] & 15))"));
  CHECK(result.out == "3\n");
  CHECK(count(result.err, "b.test:443") == 1);
  CHECK_THAT(result.err, has("x\\x1b[2J\\x0a.test"));
  CHECK_THAT(result.err, !has("hush"));
}

}  // namespace
}  // namespace jail::test::network::THIS_FILE
