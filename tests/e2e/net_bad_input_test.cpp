#include "support/catch.h"
#include "support/net_lab.h"

namespace jail::test::network::THIS_FILE {
namespace {

TEST_CASE_METHOD(NetLab, "malformed or oversized input ends that connection only", "[net]") {
  const auto result = inside(allowing("a.test a.test:7000"), python(R"(
bystander = connect("a.test", 7000)
POST = b"POST http://a.test/digest HTTP/1.1\r\n"
for request in (b"\x16\3\1", b"GET / HTTP/1.1\r\n\r\n", b"GET http://a.test/ HTTP/1.1\n\n", POST,
                POST + b"Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
                POST + b"Transfer-Encoding: chunked\r\n\r\nzz\r\n",
                POST + b"Transfer-Encoding: chunked\r\n\r\n1;" + b"x" * 200000,
                POST + b"X: " + b"x" * 200000):
    print(status(request), end=" ")
print(ask(b"\5\1\1").encode("latin-1").hex(), ord(ask(b"\5\1\0\5\1\0\x09")[3]), end=" ")
print(tls_answer(connect("a.test", 443), b"\1\0\0\2no"), end=" ")
resolver = socket.socket(type=socket.SOCK_DGRAM)
for packet in b"", b"\xff" * 9000, dns_query(b"a.test")[:-3], dns_query(b"a.test"):
    resolver.sendto(packet, ("127.0.0.1", 53))
print(resolver.recv(512)[7], len(ask(b"\0\3bad", ("127.0.0.1", 53))), end=" ")
bystander.sendall(b"unharmed\n")
print(until(bystander, b"\n"), end=""))"));
  CHECK(result.out == "400 400 400 400 400 400 431 431 05ff 8 alert 1 0 unharmed\n");
}

TEST_CASE_METHOD(NetLab, "a client that never finishes its greeting is dropped", "[net]") {
  const auto result = inside(allowing("a.test a.test:7000"), python(R"(
idle = connect("a.test", 7000)
slow = [(dial(*PROXY), b""), (dial(*PROXY), b"\5"), (dial("127.0.0.1", 53), b"\0"),
        (dial(*PROXY), b"GET http://a.test/"), (dial("a.test", 443), b"\x16\3\1")]
for connection, start in slow:
    connection.sendall(start)
print([until(connection)[:12].encode().hex() for connection, _ in slow] ==
      ["", "", "", b"HTTP/1.1 408".hex(), "15030300020231"])
idle.sendall(b"an idle tunnel stays\n")
print(until(idle, b"\n"), end=""))"));
  CHECK(result.out == "True\nan idle tunnel stays\n");
}

TEST_CASE_METHOD(NetLab, "running out of descriptors refuses connections, then recovers", "[net]") {
  Command launch = confined(allowing("a.test:7000"), python(R"(
import time
held = [attempt(connect, "a.test", 7000) for _ in range(150)]
print(any(isinstance(tunnel, str) for tunnel in held), end=" ")
held[0].sendall(b"still\n")
print(until(held[0], b"\n").strip(), end=" ")
held.clear()
for _ in range(1500):
    if not isinstance(attempt(connect, "a.test", 7000), str):
        print("recovered")
        break
    time.sleep(0.1))"));
  launch.argv = Strings{"prlimit", "--nofile=200"} + launch.argv;
  CHECK(run(launch).out == "True still recovered\n");
}

TEST_CASE_METHOD(NetLab, "the resolver answers over TCP, with one address per name", "[net]") {
  const auto result = inside(allowing("*.test"), python(R"(
query = dns_query(b"A.test")
reply = ask(len(query).to_bytes(2, "big") + query, ("127.0.0.1", 53)).encode("latin-1")
print(socket.inet_ntoa(reply[-4:]) == socket.gethostbyname("a.test") != socket.gethostbyname("b.test")))"));
  CHECK(result.out == "True\n");
}

TEST_CASE_METHOD(NetLab, "a flood of names gives up the oldest listeners", "[net]") {
  const auto result = inside(allowing("*.test"), python(R"(
first = socket.gethostbyname("a.test")
others = {socket.gethostbyname(f"n{number}.test") for number in range(1500)}
print(len(others - {first}), attempt(dial, first, 80),
      ask(b"GET / HTTP/1.0\r\n\r\n", ("a.test", 80)).split("\r\n")[-1], end=""))"));
  CHECK(result.out == "1500 ConnectionRefusedError hello a.test\n");
}

TEST_CASE_METHOD(NetLab, "a server inside that holds an allowed port leaves the proxy", "[net]") {
  const auto result = inside(allowing("a.test:7001"), python(R"(
with socket.create_server(("0.0.0.0", 7001)):
    print(attempt(dial, "a.test", 7001), until(connect("a.test", 7001), b"\n"), end="")
print(until(dial("a.test", 7001), b"\n"), end=""))"));
  CHECK(result.out == "gaierror welcome\nwelcome\n");
  CHECK_THAT(result.err, has("a server in the jail holds port 7001"));
}

}  // namespace
}  // namespace jail::test::network::THIS_FILE
