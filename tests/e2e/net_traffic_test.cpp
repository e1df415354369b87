#include <filesystem>

#include "support/catch.h"
#include "support/net_lab.h"
#include "sys/files.h"

namespace jail::test::network::THIS_FILE {
namespace {

TEST_CASE_METHOD(NetLab, "each request on a kept-alive connection is decided", "[net]") {
  const auto result = inside(allowing("a.test sub.a.test"), python(R"(
proxy = dial(*PROXY)
proxy.sendall(b"".join(b"GET http://%s HTTP/1.1\r\nHost: b.test\r\n\r\n" % url for url in (
    b"a.test/peer", b"a.test/peer", b"sub.a.test/", b"b.test/")))
print(response(proxy) == response(proxy), response(proxy), response(proxy)[:3]))"));
  CHECK(result.out == "True 200 hello sub.a.test 403\n");
  CHECK_THAT(seen(), !has("b.test"));
}

TEST_CASE_METHOD(NetLab, "hop-by-hop fields stop at the proxy", "[net]") {
  const auto result = inside(allowing("a.test"), python(R"(
proxy = dial(*PROXY)
proxy.sendall(b"GET http://a.test/head HTTP/1.1\r\nConnection: X-Hop, Upgrade\r\nX-Hop: 1\r\n"
              b"Upgrade: h2c\r\nProxy-Authorization: x\r\nProxy-Connection: x\r\nX-Kept: 1\r\n\r\n")
print(response(proxy)))"));
  CHECK(result.out == "200 GET /head HTTP/1.1\nX-Kept: 1\nHost: a.test\n");
}

TEST_CASE_METHOD(NetLab, "large bodies arrive intact, with any framing", "[net]") {
  const Strings transfer = shell(R"(
    curl -s a.test/large -o large && sha256sum < large | cut -c-64
    curl -s --cacert cert.pem https://a.test/large | sha256sum | cut -c-64
    curl -s --data-binary @large --expect100-timeout 900 a.test/digest
    curl -s --data-binary @large -H 'Transfer-Encoding: chunked' a.test/digest
    curl -s --data-binary @large --noproxy '*' --http1.0 a.test/digest
    curl -sI a.test a.test | grep -c '200 OK')");
  const std::string direct = outside(transfer).out;
  REQUIRE(count(direct, direct.substr(0, 65)) == 5);
  CHECK(inside(allowing("a.test"), transfer).out == direct);
}

TEST_CASE_METHOD(NetLab, "an event is passed on before the next one is sent", "[net]") {
  const auto result = inside(allowing("a.test"), python(R"(
events = dial(*PROXY)
events.sendall(b"GET http://a.test/events HTTP/1.1\r\n\r\n")
until(events, b"first\n")
ask(b"GET http://a.test/proceed HTTP/1.1\r\n\r\n")
print(until(events, b"\r\n\r\n").split()))"));
  CHECK(result.out == "['7', 'second', '0', 'Checksum:', '7']\n");
}

TEST_CASE_METHOD(NetLab, "a WebSocket upgrade becomes a two-way stream", "[net]") {
  const auto result = inside(allowing("a.test"), python(R"(
for peer, url in ((dial(*PROXY), b"http://a.test/upgrade"), (connect("a.test", 80), b"/upgrade"),
                  (dial("a.test", 80), b"/upgrade")):
    peer.sendall(b"GET %s HTTP/1.1\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n" % url)
    head = until(peer, b"\r\n\r\n")
    peer.sendall(b"ping\n")
    print(head[9:12], "Upgrade: websocket" in head, until(peer, b"\n"), end=""))"));
  CHECK(count(result.out, "101 True PING\n") == 3);
}

TEST_CASE_METHOD(NetLab, "a bad response is a 502, and a cut one is not made whole", "[net]") {
  const auto result = inside(allowing("a.test"), python(R"(
def served(text):
    proxy = dial(*PROXY)
    proxy.sendall(b"POST http://a.test/verbatim HTTP/1.1\r\n"
                  b"Content-Length: %d\r\n\r\n%s" % (len(text), text))
    return until(proxy)
OK = b"HTTP/1.1 200 OK\r\n"
for text in (b"", b"\0junk", OK + b"Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n",
             b"HTTP/1.1 101 Unasked\r\n\r\n"):
    print(served(text)[9:12], end=" ")
print(served(OK + b"\r\nuntil-close").split()[-1], attempt(served, OK + b"Content-Length: 9\r\n\r\ncut")))"));
  CHECK(result.out == "502 502 502 502 until-close ConnectionResetError\n");
}

TEST_CASE_METHOD(NetLab, "a tunnel keeps greetings, bare words, half-closes and resets", "[net]") {
  const auto result = inside(allowing("a.test:7000 a.test:7001 a.test:7002"), python(R"(
for way in WAYS:
    counter, echo, breaker = (way("a.test", port) for port in (7001, 7000, 7002))
    print(until(counter, b"\n").strip(), end=" ")
    counter.sendall(b"a" * 1000000)
    counter.shutdown(socket.SHUT_WR)
    print(until(counter).strip(), end=" ")
    for word in b"PING", b" again\n", b"more":
        echo.sendall(word)
        print(until(echo, word).strip(), end=" ")
    breaker.sendall(b"\0")
    print(attempt(until, breaker)))"));
  CHECK(count(result.out, "welcome 1000000 bytes PING again more ConnectionResetError\n") == 3);
}

TEST_CASE_METHOD(NetLab, "IPv6 works, and an address that is silent is passed over", "[net]") {
  CHECK(inside(allowing("six.test:8086 both.test:8080 both.test"),
               shell("curl -s six.test:8086 both.test:8080 both.test"))
            .out == "hello six.test:8086\nhello both.test:8080\nhello both.test\n");
}

TEST_CASE_METHOD(NetLab, "slow lookups hold up neither other hosts nor the exit", "[net]") {
  // Each of these lookups takes minutes.
  env["RES_OPTIONS"] = "timeout:30 attempts:5";
  const auto result = inside(allowing("*.test"), python(R"(
waiting = [dial(*PROXY) for _ in range(100)]
for number, proxy in enumerate(waiting):
    proxy.sendall(b"CONNECT slow%d.test:80 HTTP/1.1\r\n\r\n" % (number % 10))
print(status(b"GET http://a.test/ HTTP/1.1\r\n\r\n")))"));
  CHECK(result.out == "200\n");
  CHECK(result.code == 0);
  CHECK(eventually([&] { return count(seen(), "lookup slow") > 0; }));
}

TEST_CASE_METHOD(NetLab, "stalled and busy tunnels hold up no other", "[net]") {
  const auto result = inside(allowing("a.test a.test:7000 a.test:7001"), python(R"(
import threading
def flood(tunnel):
    for _ in range(2000):
        tunnel.sendall(bytes(1 << 20))
stalled = [connect("a.test", 7000) for _ in range(20)]
for tunnel in stalled:
    tunnel.settimeout(0.1)
    attempt(flood, tunnel)
threading.Thread(target=flood, args=[connect("a.test", 7001)], daemon=True).start()
print(len(ask(b"GET http://a.test/large HTTP/1.1\r\n\r\n").split("\r\n\r\n", 1)[1]) >> 20))"));
  CHECK(result.out == "32\n");
}

struct Footprint {
  long descriptors;
  long resident_kib;
  long threads;
};

Footprint footprint_of_process(pid_t pid) {
  const AsRoot powers;
  const std::string folder = "/proc/" + std::to_string(pid);
  const std::string status = sys::read_file(folder + "/status").value_or("");
  const auto field = [&](const std::string& name) {
    return std::stol(status.substr(status.find(name) + name.size()));
  };
  return {std::distance(std::filesystem::directory_iterator(folder + "/fd"), {}), field("RssAnon:"),
          field("Threads:")};
}

/// For a supervisor and its proxy together.
Footprint footprint_of(pid_t supervisor) {
  const Footprint own = footprint_of_process(supervisor);
  const Footprint proxy = footprint_of_process(proxy_of(supervisor));
  return {own.descriptors + proxy.descriptors, own.resident_kib + proxy.resident_kib,
          own.threads + proxy.threads};
}

TEST_CASE_METHOD(NetLab, "a silent connection is kept alive", "[net]") {
  Process running(confined("allow = ['127.0.0.1:7003']", python(R"(
tunnel = connect("127.0.0.1", 7003)
print("held", flush=True)
input())")));
  running.read_line();
  // Timer 2 is the keepalive's. It is due in hundredths of a second, here in under 0x2000.
  CHECK_THAT(prepare(R"(awk '$3 ~ /:1B5B$/ && $4 == "01" { print $6 }' /proc/net/tcp)"),
             has("02:00000") || has("02:00001"));
  CHECK(running.finish("\n"));
}

TEST_CASE_METHOD(NetLab, "an idle tunnel costs two descriptors and little memory",
                 "[net][unsanitized]") {
  const Strings holder = python(R"(
import resource
resource.setrlimit(resource.RLIMIT_NOFILE, (1100, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
tunnels = []
for batch in 10, 1000:
    for _ in range(batch):
        tunnels.append(connect("127.0.0.1", 7003))
        tunnels[-1].sendall(b"\0")
    status(b"?")
    print("held", flush=True)
    input())");
  Process running(confined("allow = ['127.0.0.1:7003']", holder));
  running.read_line();
  const Footprint before = footprint_of(running.pid());
  running.write("\n");
  running.read_line();
  const Footprint after = footprint_of(running.pid());
  CHECK(after.descriptors - before.descriptors < 2 * 1000 + 10);
  CHECK(after.resident_kib - before.resident_kib < 16 * 1024);
  CHECK(after.threads == before.threads);
  CHECK(running.finish("\n"));
}

}  // namespace
}  // namespace jail::test::network::THIS_FILE
