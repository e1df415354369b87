#include "net/address.h"
#include "net/bounds.h"
#include "net/company_proxy.h"
#include "net/refusals.h"

#include <map>

#include "support/catch.h"

namespace jail::net::THIS_FILE {
namespace {

using Use = CompanyProxies::Use;

Address address(const char* text) { return Address::parse(text).value(); }
policy::Endpoint at(const char* authority) { return policy::parse_authority(authority).value(); }

CompanyProxies proxies(const std::map<std::string, std::string>& variables) {
  return CompanyProxies::read([&](const char* name) {
    const auto found = variables.find(name);
    return found == variables.end() ? nullptr : found->second.c_str();
  });
}

TEST_CASE("the guard knows every kind of address that is not public", "[net]") {
  for (const char* text : {"0.0.0.0",
                           "0.1.2.3",
                           "10.255.255.255",
                           "100.64.0.0",
                           "100.127.255.255",
                           "127.0.0.1",
                           "127.255.0.1",
                           "169.254.1.1",
                           "172.16.0.0",
                           "172.31.255.255",
                           "192.168.1.1",
                           "224.0.0.1",
                           "255.255.255.255",
                           "::",
                           "::1",
                           "fc00::1",
                           "fdff::1",
                           "fe80::1",
                           "febf::1",
                           "fec0::1",
                           "ff02::1",
                           "::ffff:127.0.0.1",
                           "::10.0.0.1",
                           "::ffff:0:10.0.0.1",
                           "64:ff9b::10.0.0.1",
                           "64:ff9b:1::1",
                           "2002:7f00:1::",
                           "2002:c0a8:101::1",
                           "2001::1"}) {
    CAPTURE(text);
    CHECK_FALSE(why_not_public(address(text)).empty());
  }
}

TEST_CASE("the guard passes the neighbours of those ranges", "[net]") {
  for (const char* text : {"9.255.255.255", "11.0.0.0", "100.63.255.255", "100.128.0.0",
                           "172.15.255.255", "172.32.0.0", "223.255.255.255", "2001:db8::1",
                           "::ffff:192.0.2.1", "64:ff9b::192.0.2.1", "2002:c000:201::1"}) {
    CAPTURE(text);
    CHECK(why_not_public(address(text)).empty());
  }
}

TEST_CASE("the guard refuses the machine's own addresses in every form", "[net]") {
  const std::vector own{address("192.0.2.1"), address("2001:db8::1")};
  for (const char* text : {"192.0.2.1", "::ffff:192.0.2.1", "64:ff9b::192.0.2.1", "2001:db8::1"}) {
    CHECK(why_not_public(address(text), own) == "an address of this machine");
  }
  CHECK(why_not_public(address("192.0.2.2"), own).empty());
}

TEST_CASE("refusals are merged and bounded", "[net]") {
  Refusals refusals;
  for (size_t i = 0; i < kMaxRefusals + 50; ++i) refusals.add({std::to_string(i), "no", "", 1});
  refusals.add({"0", "no", "", 1});
  const auto list = refusals.list();
  REQUIRE(list.size() == kMaxRefusals + 1);
  CHECK(list.front().count == 2);
  CHECK(list.back().count == 50);
}

TEST_CASE("each kind of traffic has its proxy variable, and falls back on the others", "[net]") {
  const auto chosen = [](const std::map<std::string, std::string>& variables, Use use) {
    const auto all = proxies(variables);
    const CompanyProxy* proxy = all.choose(at("a.test:443"), use);
    return proxy == nullptr ? "direct" : proxy->variable + " " + proxy->endpoint.value().str();
  };
  CHECK(chosen({{"HTTPS_PROXY", ""}}, Use::tunnel) == "direct");
  CHECK(chosen({{"HTTPS_PROXY", "a:1"}, {"https_proxy", "b:2"}}, Use::tunnel) == "https_proxy b:2");
  CHECK(chosen({{"HTTPS_PROXY", "a:1"}, {"HTTP_PROXY", "b"}}, Use::plain_http) ==
        "HTTP_PROXY b:80");
  CHECK(chosen({{"HTTPS_PROXY", "http://a:1/"}}, Use::plain_http) == "HTTPS_PROXY a:1");
  CHECK(chosen({{"ALL_PROXY", "socks5h://a"}}, Use::tunnel) == "ALL_PROXY a:1080");
}

TEST_CASE("proxy credentials are percent-decoded", "[net]") {
  const auto all = proxies({{"HTTPS_PROXY", "http://corp%5Cme:p%40ss:@@proxy.test:3128"}});
  const CompanyProxy* proxy = all.choose(at("a.test:443"), Use::tunnel);
  REQUIRE(proxy != nullptr);
  CHECK(proxy->user == "corp\\me");
  CHECK(proxy->password == "p@ss:@");
}

TEST_CASE("NO_PROXY takes domains, ports, addresses and ranges", "[net]") {
  const auto all = proxies({{"HTTPS_PROXY", "p:1"},
                            {"no_proxy", "a.test, .b.test,*.c.test:8443 10.0.0.0/8,2001:db8::1"}});
  for (const char* target : {"a.test:443", "x.a.test:443", "b.test:80", "x.c.test:8443",
                             "10.1.2.3:443", "[2001:db8::1]:443", "localhost:80"}) {
    CAPTURE(target);
    CHECK(all.choose(at(target), Use::tunnel) == nullptr);
  }
  for (const char* target : {"xa.test:443", "x.c.test:443", "11.0.0.1:443"}) {
    CAPTURE(target);
    CHECK(all.choose(at(target), Use::tunnel) != nullptr);
  }
}

}  // namespace
}  // namespace jail::net::THIS_FILE
