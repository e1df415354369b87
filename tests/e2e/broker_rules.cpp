#include "support/broker_lab.h"
#include "support/catch.h"
#include "support/net_lab.h"

namespace jail::test::THIS_FILE {
namespace {

constexpr const char* kRules = R"(
    network.allow = ['a.test:8080', '127.0.0.1:8443', 'a.test:8443']
    [[network.rule]]
    host = 'a.test'
    methods = ['GET']
    paths = ['/open/**']
    [[network.rule]]
    host = 'a.test'
    paths = ['/inbox/*']
)";

TEST_CASE_METHOD(BrokerLab, "broker rules: a host with rules takes only what matches") {
  const std::string base = GENERATE("https://a.test", "http://a.test", "-p http://a.test:8080",
                                    "--noproxy a.test http://a.test");
  const auto status = [&](const std::string& rest) {
    return "curl -s --path-as-is -o /dev/null -w '%{http_code} ' " + base + rest + "\n";
  };
  std::string allowed;
  for (const char* rest : {"/open", "/open/a/b?c=/../d", "/shut/../open/a%2Fb", "/inbox/1 -d x"})
    allowed += status(rest);
  std::string refused;
  for (const char* rest :
       {"/shut", "/opener", "/OPEN/a", "/open/a -d x", "/inbox/1/2", "/inbox/1%2f2",
        "/open/../shut", "/open/%2e%2E/shut", "/open/..%2fshut", "/open/..%5cshut",
        "/open/%252e%252e/shut", "'/open/..;/shut'", "/shut?/open/", "/open/a%00",
        "/open/a -H X-HTTP-Method-Override:DELETE"}) {
    refused += status(rest);
  }
  const Result run = inside(allowed + refused, kRules);
  CHECK(run.out.starts_with("200 200 200 200 403"));
  CHECK(network::count(run.out, "403") == 15);
  CHECK(network::count(service.seen(), "\n") == 4);
  CHECK_THAT(service.seen(), has("GET /open/a%2Fb ") && !has("shut"));
  CHECK_THAT(run.err, has("no rule allows POST /open/a") && !has("?"));
  CHECK(network::count(host_sh(refused).out, "200") == 15);
}

TEST_CASE_METHOD(BrokerLab, "broker rules: every request on a connection is checked") {
  const std::string script = R"(
      printf 'GET /open HTTP/1.1\r\nHost: a.test\r\n\r\nGET /shut HTTP/1.1\r\nHost: a.test\r\nConnection: close\r\n\r\n' |
      openssl s_client -quiet -connect a.test:443 2>/dev/null)";
  CHECK_THAT(inside(script, kRules).out, has("200 OK") && has("403 Forbidden"));
  CHECK_THAT(service.seen(), has("/open") && !has("/shut"));
  CHECK(network::count(host_sh(script).out, "200 OK") == 2);
}

TEST_CASE_METHOD(BrokerLab, "broker rules: there is no way round them") {
  const Strings cases = {
      // By the host's address, and in a dialect that has no version.
      "curl -s --noproxy '*' --connect-to ::127.0.0.1: https://a.test:8443/shut",
      R"(bash -c 'exec 3<>/dev/tcp/a.test/8080; printf "GET /shut\r\n\r\n" >&3; cat <&3')"};
  for (const auto& script : cases) {
    service.forget();
    CHECK_THAT(inside(script, kRules).err, has("jail: blocked"));
    CHECK(service.seen().empty());
    host_sh(script);
    CHECK_THAT(service.seen(), has("GET /shut"));
  }
}

TEST_CASE_METHOD(BrokerLab, "broker rules: a host port keeps them, whatever its TLS hello names") {
  const std::string name = GENERATE("localhost", "0.0.0.0", "127.0.0.2");
  const std::string script = "name=" + name + R"(
      printf 'GET /shut HTTP/1.1\r\nHost: %s\r\nConnection: close\r\n\r\n' $name |
      openssl s_client -quiet -connect 127.0.0.1:8443 -servername $name 2>/dev/null)";
  const std::string profile =
      "network.host_ports = [8443]\n[[network.rule]]\nhost = 'localhost'\npaths = ['/open']";
  CHECK_THAT(inside(script, profile).out, has("no rule allows GET /shut"));
  CHECK(service.seen().empty());
  CHECK_THAT(host_sh(script).out, has("200 OK"));
}

TEST_CASE_METHOD(BrokerLab, "broker rules: they allow no host, and leave other hosts alone") {
  CHECK(inside("curl -s -d x https://b.test/shut", kRules).out == "{}\n");
  CHECK_THAT(jail_sh("curl -s https://a.test/open", {"-p", write("~/rules.toml", kRules)}).err,
             has("blocked a.test:443: no profile allows it"));
  CHECK_THAT(inside("true", "[[network.rule]]\npaths = ['/']").err, has("needs the key host"));
}

}  // namespace
}  // namespace jail::test::THIS_FILE
