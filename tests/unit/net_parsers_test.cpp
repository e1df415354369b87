#include "net/bounds.h"
#include "net/bytes.h"
#include "proxy/dns/message.h"
#include "proxy/http/parser.h"
#include "proxy/sniff.h"
#include "proxy/tls/hello.h"

#include "support/catch.h"

namespace jail::proxy::THIS_FILE {
namespace {

using namespace std::string_literals;
using State = TlsHello::State;

std::string name_entry(std::string_view name) { return '\0' + net::counted(name, 2); }
std::string name_extension(const std::string& entries) {
  return net::big_endian(0, 2) + net::counted(net::counted(entries, 2), 2);
}

std::string hello(const std::string& extensions, size_t record_size = 16384) {
  const std::string message =
      '\1' +
      net::counted("\3\3" + std::string(32, 'r') + net::counted("", 1) + net::counted("\x13\1", 2) +
                       net::counted("\0"s, 1) + net::counted(extensions, 2),
                   3);
  std::string records;
  for (size_t at = 0; at < message.size(); at += record_size) {
    records += "\x16\3\1" + net::counted(message.substr(at, record_size), 2);
  }
  return records;
}

std::string dns_query(const std::string& name) {
  return "\x12\x34\1\0\0\1\0\0\0\0\0\0"s + name + "\0\0\1\0\1"s;
}

TEST_CASE("a TLS hello gives its name however it is cut up", "[net]") {
  for (const size_t record_size : {1, 7, 16384}) {
    const std::string bytes = hello(name_extension(name_entry("a.test")), record_size);
    CHECK(parse_tls_hello(bytes).server_name == "a.test");
    size_t incomplete = 0;
    while (parse_tls_hello(bytes.substr(0, incomplete)).state == State::incomplete) ++incomplete;
    CHECK(incomplete == bytes.size());
  }
  CHECK(parse_tls_hello(hello("")).state == State::complete);
  CHECK_FALSE(parse_tls_hello(hello("")).server_name);
}

TEST_CASE("a TLS hello that could be read in two ways is malformed", "[net]") {
  const std::string one = name_extension(name_entry("a.test"));
  for (const std::string& bytes :
       {hello(one + name_extension(name_entry("b.test"))),
        hello(name_extension(name_entry("a.test") + name_entry("b.test"))), hello(one + "\0"s),
        "\x15\3\1\0\2\1\0"s + hello(one), "\x16\3\1\0\0"s, "\x16\3\1\0\4\1\xff\xff\xff"s}) {
    CHECK(parse_tls_hello(bytes).state == State::malformed);
  }
}

TEST_CASE("the first bytes tell TLS and HTTP from other protocols", "[net]") {
  CHECK(sniff("\x16\3", 8443) == Protocol::tls);
  CHECK(sniff("\x16\1", 443) == Protocol::tls);
  CHECK(sniff("\x16\1", 27017) == Protocol::other);
  CHECK(sniff("GET / HTTP/1.1\r\n", 8080) == Protocol::http);
  CHECK(sniff("\r\n get\t/  http/1.1\n", 8080) == Protocol::http);
  CHECK(sniff("GET http://b.test/\r\n", 80) == Protocol::http);
  CHECK(sniff("PRI * HTTP/2.0\r\n", 80) == Protocol::http);
  CHECK(sniff("PRI * HTTP/2.0\r\n", 50051) == Protocol::other);
  CHECK(sniff("GET / HT", 80) == Protocol::undecided);
  CHECK(sniff("GET /" + std::string(net::kMaxGreeting, 'a'), 80) == Protocol::http);
  CHECK(sniff("SSH-2.0-OpenSSH_9.2 Debian\r\n", 443) == Protocol::other);
  CHECK(sniff("\0\0\0\x08"s, 5432) == Protocol::other);
}

TEST_CASE("a DNS query is answered with its own question", "[net]") {
  const auto query = DnsQuery::parse(dns_query("\1A\4test")).value();
  CHECK(query.name() == "A.test");
  CHECK(
      query.answer(DnsQuery::Status::ok, net::Address::loopback4()) ==
      "\x12\x34\x85\x80\0\1\0\1\0\0\0\0\1A\4test\0\0\1\0\1\xc0\x0c\0\1\0\1\0\0\0\5\0\4\x7f\0\0\1"s);
  CHECK(DnsQuery::parse(dns_query("\6a.test")).value().name() == "a\\.test");
}

TEST_CASE("a malformed DNS query is not a query", "[net]") {
  const std::string good = dns_query("\1a\4test");
  for (size_t size = 0; size < good.size(); ++size) {
    CHECK_FALSE(DnsQuery::parse(good.substr(0, size)));
  }
  CHECK_FALSE(DnsQuery::parse(dns_query("\xc0\x0c")));
  const std::string label = net::counted(std::string(63, 'a'), 1);
  CHECK_FALSE(DnsQuery::parse(dns_query(label + label + label + label)));
  CHECK_FALSE(DnsQuery::parse(DnsQuery::parse(good).value().answer(DnsQuery::Status::ok)));
}

TEST_CASE("HTTP framing that could be read in two ways is refused", "[net]") {
  for (const char* fields :
       {"Content-Length: 1\r\nTransfer-Encoding: chunked",
        "Transfer-Encoding: chunked\r\nContent-Length: 1", "Content-Length: 1\r\nContent-Length: 2",
        "Content-Length: 1, 1", "Content-Length: +1", "Content-Length: 99999999999999999999",
        "Content-Length : 1", "Transfer-Encoding: gzip, chunked", "Transfer-Encoding: xchunked",
        "Transfer-Encoding: chunked\r\nTransfer-Encoding: chunked", "A: b\nContent-Length: 1",
        "A: b\rContent-Length: 1"}) {
    CAPTURE(fields);
    std::string input = "POST / HTTP/1.1\r\n"s + fields + "\r\n\r\n";
    CHECK_THROWS_AS(HttpParser(HttpParser::Expect::request).parse_head(input), net::Failure);
  }
}

TEST_CASE("while the shared memory is spent, only small input may wait", "[net]") {
  const auto parse = [](int fields) {
    std::string input = "GET / HTTP/1.1\r\n";
    while (fields-- > 0) input += "a: b\r\n";
    return HttpParser(HttpParser::Expect::request).parse_head(input += "\r\n");
  };
  std::string small(net::kSmallBuffer, 'a');
  std::string large = small + 'a';
  {
    const net::Claim all(net::kMaxBufferedBytes + 1);
    CHECK(parse(20));
    CHECK_THROWS_AS(parse(1000), net::Failure);
    CHECK_NOTHROW(net::Claim(small));
    CHECK_THROWS_AS(net::Claim(large), sys::Error);
  }
  CHECK(parse(1000));
  CHECK_NOTHROW(net::Claim(large));
}

TEST_CASE("a chunked message is written anew, even if it comes byte by byte", "[net]") {
  const std::string message =
      "\r\nPOST / HTTP/1.1\r\nConnection: x-hop, transfer-encoding\r\nX-Hop: 1\r\n"
      "transfer-encoding:  Chunked\r\n\r\n02;ext=1\r\nab\r\n0\r\nHost: b\r\nSum: 1\r\n\r\n";
  HttpParser parser(HttpParser::Expect::request);
  std::string input;
  std::string body;
  bool in_body = false;
  bool done = false;
  for (const char byte : message) {
    input += byte;
    if (in_body) done = parser.parse_chunks(input, body);
    in_body = in_body || parser.parse_head(input);
  }
  parser.head().drop_hop_by_hop();
  CHECK(done);
  CHECK(parser.head().str() == "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n");
  CHECK(body == "1\r\na\r\n1\r\nb\r\n0\r\nSum: 1\r\n\r\n");
}

TEST_CASE("a proxied URL has one host", "[net]") {
  CHECK(HttpUrl::parse("HTTP://A.test.:80?q").authority() == "a.test");
  CHECK(HttpUrl::parse("http://a.test?q").path == "/?q");
  CHECK(HttpUrl::parse("http://[::1]:81/").authority() == "[::1]:81");
  for (const char* target : {"/", "https://a.test/", "http://a.test@b.test/", "http://a.test#@b/",
                             "http://a.test\\b.test/", "http://a.test:0/", "http:///"}) {
    CHECK_THROWS_AS(HttpUrl::parse(target), net::Failure);
  }
}

TEST_CASE("an empty chunked body may arrive byte by byte", "[net]") {
  HttpParser parser(HttpParser::Expect::request);
  std::string input = "PUT / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";
  REQUIRE(parser.parse_head(input));
  std::string output;
  for (const char byte : "0\r\n\r"s) CHECK_FALSE(parser.parse_chunks(input += byte, output));
  CHECK(parser.parse_chunks(input += '\n', output));
  CHECK(output == "0\r\n\r\n");
}

}  // namespace
}  // namespace jail::proxy::THIS_FILE
