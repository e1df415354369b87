#include "policy/host.h"

#include "support/catch.h"
#include "sys/error.h"

namespace jail::policy::THIS_FILE {
namespace {

using namespace std::string_literals;

std::string canonical(const std::string& text) {
  const auto host = Host::parse(text);
  return host ? host->text() : "invalid";
}

std::string advice_for(const std::string& typed) {
  try {
    return "accepted as " + HostPattern::parse(typed).str();
  } catch (const sys::Error& error) {
    return error.what() + ": "s + error.fix();
  }
}

bool matches(const char* pattern, const char* host) {
  return HostPattern::parse(pattern).matches(Host::parse(host).value());
}

TEST_CASE("a host has one spelling", "[net]") {
  CHECK(canonical("API.Example.com.") == "api.example.com");
  CHECK(canonical("_srv.a-b.example") == "_srv.a-b.example");
  CHECK(canonical("[2001:DB8:0::1]") == "2001:db8::1");
  CHECK(canonical("::ffff:192.0.2.1") == "192.0.2.1");
}

TEST_CASE("what could be read in two ways is not a host", "[net]") {
  for (const std::string& text : {""s,           "."s,          "a..b"s,
                                  "a.b.."s,      ".a"s,         "a\0.b"s,
                                  "a b"s,        "a/b"s,        "a@b"s,
                                  "a%2eb"s,      "-a.b"s,       "bücher.example"s,
                                  "127.1"s,      "0x7f000001"s, "2130706433"s,
                                  "0177.0.0.1"s, "1.2.3.256"s,  "[192.0.2.1]"s,
                                  "fe80::1%lo"s, "::1\0"s,      std::string(64, 'a') + ".b"}) {
    CAPTURE(text);
    CHECK(canonical(text) == "invalid");
  }
}

TEST_CASE("a port is a plain number in range", "[net]") {
  CHECK(parse_port("65535") == 65535);
  for (const char* text : {"", "0", "65536", "+80", "-1", "80 ", "0x50", "https"}) {
    CHECK_FALSE(parse_port(text));
  }
}

TEST_CASE("hosts typed as people type them mean the host", "[net]") {
  CHECK(HostPattern::parse(" API.Example.com. ").str() == "api.example.com");
  CHECK(HostPattern::parse("https://example.com/").str() == "example.com");
  CHECK(HostPattern::parse("http://example.com:8080").str() == "example.com:8080");
  CHECK(HostPattern::parse("*.Bücher.example").str() == "*.xn--bcher-kva.example");
  CHECK(HostPattern::parse("[::1]:22").str() == "[::1]:22");
  CHECK(HostPattern::parse("*:8443").str() == "*:8443");
}

TEST_CASE("a mistyped host gets the right spelling", "[net]") {
  CHECK(advice_for("https://example.com/v1").ends_with("write example.com"));
  CHECK(advice_for("git@example.com:me/repo").ends_with("write example.com:22"));
  CHECK(advice_for(".example.com").find("write *.example.com") != std::string::npos);
  CHECK(advice_for("*example.com").find("write *.example.com") != std::string::npos);
  CHECK(advice_for("10.0.0.0/8").ends_with("list each address by itself"));
  CHECK(advice_for("a.example,b.example").ends_with("give each by itself"));
  CHECK(advice_for("example.com:99999").ends_with("example.com:443"));
  CHECK(advice_for("https://me:secret@example.com").find("secret") == std::string::npos);
  CHECK(advice_for("a\x1b[2J").find('\x1b') == std::string::npos);
  CHECK_THROWS_AS(HostPattern::parse(""), sys::Error);
  CHECK_THROWS_AS(HostPattern::parse("*.192.0.2.1"), sys::Error);
}

TEST_CASE("patterns match on label boundaries", "[net]") {
  CHECK(matches("example.com", "EXAMPLE.com."));
  CHECK(matches("*.example.com", "a.b.example.com"));
  CHECK(matches("*", "example.com"));
  CHECK_FALSE(matches("example.com", "a.example.com"));
  CHECK_FALSE(matches("example.com", "example.com.evil.test"));
  CHECK_FALSE(matches("*.example.com", "example.com"));
  CHECK_FALSE(matches("*.example.com", "notexample.com"));
  CHECK_FALSE(matches("*", "192.0.2.1"));
}

TEST_CASE("a URL gives its host and port", "[net]") {
  CHECK(parse_url_endpoint("https://Example.com/v1?x=1").str() == "example.com:443");
  CHECK(parse_url_endpoint("ws://me:pw@[::1]:8080").str() == "[::1]:8080");
  CHECK(parse_url_endpoint("http://a.test\\@b.test/").str() == "a.test:80");
  CHECK_THROWS_AS(parse_url_endpoint("example.com"), sys::Error);
  CHECK_THROWS_AS(parse_url_endpoint("ftp://example.com"), sys::Error);
}

}  // namespace
}  // namespace jail::policy::THIS_FILE
