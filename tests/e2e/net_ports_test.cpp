#include "net/ports.h"
#include "support/catch.h"
#include "support/net_lab.h"
#include "sys/files.h"

namespace jail::test::network::THIS_FILE {
namespace {

TEST_CASE_METHOD(NetLab, "a host port is localhost inside, directly and by proxy", "[net]") {
  const Strings reach = python(R"(
for way in WAYS:
    for host in "localhost", "127.0.0.1", "::1":
        print(attempt(lambda: until(way(host, 7001), b"\n").strip()))
print(attempt(lambda: ask(b"GET / HTTP/1.0\r\nHost: six\r\n\r\n", ("127.0.0.1", 8086))[-10:])))");
  const std::string rules = "host_ports = [7001, 8086]\n";
  const auto open = inside(rules, reach);
  CHECK(count(open.out, "welcome\n") == 9);
  CHECK_THAT(open.out, has("hello six"));

  const auto closed = inside("", reach);
  CHECK(count(closed.out, "ConnectionRefusedError") == 10);
  CHECK_THAT(closed.err, has("--host-port 7001"));
  CHECK(inside(rules + "offline = true", reach).out == closed.out);
}

TEST_CASE_METHOD(NetLab, "a published port reaches a server on any local address", "[net]") {
  const std::string address = GENERATE("127.0.0.1", "::1", "0.0.0.0", "::");
  CAPTURE(address);
  const Strings server = python("address = '" + address + R"('
family = socket.AF_INET6 if ":" in address else socket.AF_INET
servers = [socket.create_server((address, port), family=family) for port in (3000, 3001)]
print("listening", flush=True)
for _ in range(2):
    with servers[0].accept()[0] as client:
        client.sendall(until(client).upper().encode()))");
  Process running(confined("publish = [3000, '4000:3000']\noffline = true", server));
  running.read_line();
  const auto result = outside(python(R"(
print(attempt(dial, "127.0.0.2", 3000), attempt(dial, "127.0.0.1", 3001),
      ask(b"four", ("127.0.0.1", 3000)), ask(b"six", ("::1", 4000))))"));
  CHECK(result.out == "ConnectionRefusedError ConnectionRefusedError FOUR SIX\n");
  CHECK(running.finish());
}

/// Turns IPv6 off in the tests' own network, for one scope.
struct WithoutIpv6 {
  WithoutIpv6() { set("1"); }
  ~WithoutIpv6() { set("0"); }

  static void set(const char* value) {
    const AsRoot powers;
    sys::write_file("/proc/sys/net/ipv6/conf/lo/disable_ipv6", value);
  }
};

TEST_CASE_METHOD(NetLab, "ports and hosts work on a host without IPv6", "[net]") {
  const WithoutIpv6 off;
  const auto result = inside(allowing("both.test") + "publish = [3000]\nhost_ports = [8080]",
                             shell("curl -s both.test localhost:8080"));
  CHECK(result.out == "hello both.test\nhello localhost:8080\n");
  CHECK(outside(python("print(attempt(dial, '::1', 8086))")).out == "OSError\n");
}

TEST_CASE_METHOD(NetLab, "a port that cannot be forwarded stops the launch", "[net]") {
  const auto [rules, cause] = GENERATE(table<std::string, std::string>({
      {"publish = [7000]", "port 7000 of your machine: Address already in use"},
      {"publish = [8086]", "port 8086 of your machine: Address already in use"},
      {"publish = [61080]", "jail uses it inside"},
      {"publish = [3000]\nhost_ports = [3000]", "jail uses it inside"},
      {"host_ports = [53]", "jail uses that port inside"},
  }));
  const auto result = inside(rules, shell("echo ran"));
  CHECK(result.code == 125);
  CHECK(result.out.empty());
  CHECK_THAT(result.err, has(cause));
}

TEST_CASE_METHOD(NetLab, "a port can be published for a while", "[net]") {
  sys::Loop loop;
  const policy::Network rules;
  net::Context context(loop, rules, net::host_socket, {});
  net::Ports ports(context);
  const Strings reach = python("print(type(attempt(dial, 'localhost', 3000)).__name__)");
  ports.publish({3000, 7000});
  CHECK(outside(reach).out == "socket\n");
  ports.unpublish(3000);
  CHECK(outside(reach).out == "str\n");
}

}  // namespace
}  // namespace jail::test::network::THIS_FILE
