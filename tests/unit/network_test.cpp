#include "policy/network.h"

#include "support/catch.h"

namespace jail::policy::THIS_FILE {
namespace {

using Reason = Verdict::Reason;
using Ports = std::vector<uint16_t>;

List<HostPattern> patterns(std::initializer_list<const char*> texts) {
  List<HostPattern> list;
  for (const char* text : texts) list.push_back({HostPattern::parse(text), {text}});
  return list;
}

Endpoint at(const char* authority) { return parse_authority(authority).value(); }

TEST_CASE("an empty allowlist allows nothing", "[net]") {
  CHECK(Network{}.decide(at("example.com:443")).reason == Reason::unlisted);
  CHECK(Network{}.clashing_ports().empty());
}

TEST_CASE("a host without a port means 80 and 443", "[net]") {
  const Network rules{.allow = patterns({"a.test", "*.test:22"})};
  CHECK(rules.allowed_ports(at("a.test:1").host) == Ports{22, 80, 443});
  CHECK(rules.allowed_ports(at("b.test:1").host) == Ports{22});
  CHECK(rules.decide(at("a.test:22")).origin->source == "*.test:22");
  CHECK(rules.clashing_ports() == Ports{22, 80, 443});
}

TEST_CASE("deny beats allow, and offline beats both", "[net]") {
  Network rules{.allow = patterns({"*", "a.test:22", "192.0.2.1:25"}),
                .deny = patterns({"a.test", "b.test:80", "*:25"})};
  CHECK(rules.decide(at("a.test:22")).reason == Reason::denied);
  CHECK(rules.decide(at("b.test:80")).reason == Reason::denied);
  CHECK(rules.decide(at("192.0.2.1:25")).reason == Reason::denied);
  CHECK(rules.decide(at("b.test:443")).allowed());
  rules.offline.value = true;
  CHECK(rules.decide(at("b.test:443")).reason == Reason::offline);
  CHECK(rules.clashing_ports().empty());
}

TEST_CASE("allow_private grants nothing, and a listed address needs none", "[net]") {
  const Network rules{.allow = patterns({"10.0.0.1", "localhost"}),
                      .allow_private = patterns({"*.corp.test"})};
  CHECK_FALSE(rules.decide(at("a.corp.test:443")).allowed());
  CHECK(rules.may_be_private(at("a.corp.test:443")));
  CHECK(rules.may_be_private(at("10.0.0.1:443")));
  CHECK_FALSE(rules.may_be_private(at("10.0.0.2:443")));
  CHECK_FALSE(rules.may_be_private(at("localhost:443")));
}

TEST_CASE("a host port is allowed and denied under all its names", "[net]") {
  Network rules{.host_ports = {{5432, {}}}};
  for (const char* name : {"localhost:5432", "127.0.0.1:5432", "[::1]:5432"}) {
    rules.deny = {};
    CHECK(rules.decide(at(name)).allowed());
    rules.deny = patterns({"localhost"});
    CHECK(rules.decide(at(name)).reason == Reason::denied);
  }
  rules.deny = {};
  CHECK_FALSE(rules.decide(at("127.0.0.2:5432")).allowed());
  CHECK_FALSE(rules.decide(at("localhost:5433")).allowed());
}

}  // namespace
}  // namespace jail::policy::THIS_FILE
