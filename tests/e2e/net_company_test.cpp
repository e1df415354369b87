#include "support/catch.h"
#include "support/net_lab.h"

namespace jail::test::network::THIS_FILE {
namespace {

constexpr const char* kTinyproxy = "http://staff:s3cret@127.0.0.1:3128";

TEST_CASE_METHOD(NetLab, "every way out is filtered, then goes to the company proxy", "[net]") {
  start_tinyproxy();
  env[GENERATE("HTTPS_PROXY", "https_proxy", "ALL_PROXY")] = kTinyproxy;
  const auto result = inside(allowing("a.test"), shell(R"(
    for way in '' -p '-x socks5h://127.0.0.1:61080' '--noproxy a.test,b.test'; do
      curl -sf --cacert cert.pem $way http://a.test https://a.test http://b.test https://b.test
    done)"));
  CHECK(count(result.out, "hello a.test\n") == 8);
  CHECK(count(tinyproxy_log(), "GET http://a.test/ ") == 4);
  CHECK(count(tinyproxy_log(), "CONNECT a.test:443 ") == 4);
  CHECK_THAT(tinyproxy_log(), !has("b.test"));
  CHECK(outside(shell("curl -s --cacert cert.pem https://b.test")).out == "hello b.test\n");
  CHECK_THAT(tinyproxy_log(), has("b.test"));
}

TEST_CASE_METHOD(NetLab, "NO_PROXY and host ports go round the company proxy", "[net]") {
  start_tinyproxy();
  env["HTTP_PROXY"] = kTinyproxy;
  env["NO_PROXY"] = ".a.test";
  const auto result = inside(allowing("sub.a.test b.test") + "host_ports = [8080]",
                             shell("curl -s sub.a.test b.test localhost:8080"));
  CHECK(count(result.out, "hello") == 3);
  CHECK(count(tinyproxy_log(), "GET http://") == 1);
  CHECK_THAT(tinyproxy_log(), has("GET http://b.test/"));
}

TEST_CASE_METHOD(NetLab, "the guard also holds behind a company proxy", "[net]") {
  start_tinyproxy();
  env["HTTPS_PROXY"] = kTinyproxy;
  CHECK_THAT(inside("allow = ['a.test']", shell("curl -s a.test")).out, has("a loopback address"));
  const std::string rules = allowing("a.test");
  CHECK_THAT(inside(rules + "deny = ['127.0.0.1']", shell("curl -s a.test")).out,
             has("an address that is denied"));
  CHECK_THAT(tinyproxy_log(), !has("a.test"));
  CHECK(inside(rules + "deny = ['127.0.0.2']", shell("curl -s a.test")).out == "hello a.test\n");
}

TEST_CASE_METHOD(NetLab, "the company proxy's address and credentials stay outside", "[net]") {
  start_tinyproxy();
  const auto [value, outcome] = GENERATE(table<std::string, std::string>({
      {kTinyproxy, "TRACE would show"},
      {"http://staff:s3cret-wrong@127.0.0.1:3128",
       "through the proxy in HTTPS_PROXY: it wants other credentials"},
      {"http://staff:s3cret@127.0.0.1:3129", "HTTPS_PROXY: Connection refused"},
      {"socks5://staff:s3cret-wrong@127.0.0.1", "it wants other credentials"},
      {"gopher://staff:s3cret@127.0.0.1:3128", "is not an http:// or socks5:// address"},
  }));
  env["HTTPS_PROXY"] = value;
  const auto result = inside(allowing("a.test"), python(R"(
import os
print([value for name, value in os.environ.items() if "proxy" in name.lower()])
for line in b"GET http://a.test/head", b"TRACE http://a.test/head", b"CONNECT a.test:443":
    proxy = dial(*PROXY)
    proxy.sendall(line + b" HTTP/1.0\r\n\r\n")
    print(proxy.recv(9999) if b"CONNECT" in line else until(proxy)))"));
  CHECK_THAT(result.out, has(outcome));
  for (const char* secret : {"s3cret", "c3RhZmY6", ":312"}) {
    CHECK_THAT(result.out + result.err, !has(secret));
  }
  CHECK((count(seen(), "GET") > 0) == (value == kTinyproxy));
}

TEST_CASE_METHOD(NetLab, "wrong proxy credentials are named at exit", "[net]") {
  start_tinyproxy();
  env["HTTPS_PROXY"] = "http://127.0.0.1:3128";
  CHECK_THAT(inside(allowing("a.test"), shell("curl -s https://a.test")).err,
             has("the proxy in HTTPS_PROXY failed: it wants other credentials"));
}

// The mock dials nothing, so these addresses exist only on the jail's own loopback.
TEST_CASE_METHOD(NetLab, "a SOCKS proxy is asked for names and for listed addresses", "[net]") {
  env["ALL_PROXY"] = "socks5h://staff:s3cret@127.0.0.1:1080";
  const auto result =
      inside("allow = ['far.test:22', '192.0.2.7:22', '[2001:db8::7]:22']", python(R"(
for host in "far.test", "192.0.2.7", "2001:db8::7":
    print(until(dial(host, 22)), end=""))"));
  CHECK(result.out == "socks to far.test 22\nsocks to 192.0.2.7 22\nsocks to 2001:db8::7 22\n");
}

}  // namespace
}  // namespace jail::test::network::THIS_FILE
