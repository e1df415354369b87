// The binary protocols by which a command names a host.
#include "fuzz/playback.h"
#include "net/bytes.h"
#include "proxy/dns/message.h"
#include "proxy/sniff.h"
#include "proxy/socks.h"
#include "proxy/tls/hello.h"
#include "sandbox/landlock_only/socket_address.h"

namespace jail::fuzz::THIS_FILE {
namespace {

using net::counted;

std::optional<std::string> socks_outcome(Pieces pieces) {
  return attempt([&] {
    Playback client(std::move(pieces));
    const auto request = result_of(proxy::socks::read_request(client));
    return client.written + (request.target ? request.target->str() : request.rejection) +
           client.rest();
  });
}

bool socks(std::string_view input) {
  HOLDS(socks_outcome({input}) == socks_outcome(pieces_of(input)));
  Playback client({input});
  const auto request = attempt([&] { return result_of(proxy::socks::read_request(client)); });
  const auto target = request ? request->target : std::nullopt;

  // The same bytes as a company proxy's answer.
  Playback hostile({input});
  attempt([&] {
    const auto anywhere = policy::parse_url_endpoint("https://a.test");
    result_of(proxy::socks::ask_for_tunnel(hostile, anywhere, "user", "password"));
    return true;
  });
  if (!target) return false;

  const std::string granted = "\x05\0"s + proxy::socks::encode(proxy::socks::Reply::succeeded);
  Playback server({granted});
  result_of(proxy::socks::ask_for_tunnel(server, *target, "", ""));
  Playback relayed({server.written});
  HOLDS(result_of(proxy::socks::read_request(relayed)).target == target);
  return true;
}

const Target kSocks("socks", socks,
                    {"\x05\x01\0\x05\x01\0\x03\x06x.test\x01\xbbrest"s,
                     "\x05\x01\x02\x01\x01u\x01p\x05\x01\0\x01\x7f\0\0\x01\0\x50"s,
                     "\x05\x01\0\x05\x01\0\x04"s + std::string(18, '\x01')});

bool dns(std::string_view input) {
  const auto query = proxy::DnsQuery::parse(input);
  if (!query) return false;
  for (const auto& address : {net::Address::loopback4(), net::Address::loopback6()}) {
    std::string answer = query->answer(proxy::DnsQuery::Status::ok, address);
    HOLDS(answer.size() <= 512 && answer.starts_with(input.substr(0, 2)));
    HOLDS(!proxy::DnsQuery::parse(answer));  // Or two resolvers could keep each other talking.
    answer[2] = 0;
    const auto echoed = proxy::DnsQuery::parse(answer);
    HOLDS(echoed && echoed->name() == query->name() && echoed->type() == query->type());
  }
  return true;
}

const Target kDns("dns", dns, {"id\x01\0\0\x01\0\0\0\0\0\0\x03x.y\x04test\0\0\x01\0\x01"s});

std::string hello_record(std::string_view bytes) { return "\x16\x03\x01" + counted(bytes, 2); }

bool tls_hello(std::string_view input) {
  using State = proxy::TlsHello::State;
  const proxy::TlsHello whole = proxy::parse_tls_hello(input);
  // A verdict on the first bytes stands, whatever follows them.
  size_t size = 0;
  for (const auto piece : pieces_of(input.substr(0, 512))) {
    const proxy::TlsHello early = proxy::parse_tls_hello(input.substr(0, size += piece.size()));
    HOLDS(early.state == State::incomplete ||
          (early.state == whole.state && early.server_name == whole.server_name));
  }
  if (whole.state != State::complete) return false;
  HOLDS(proxy::sniff(input, 443) == proxy::Protocol::tls);

  const std::string_view first = net::ByteReader(input.substr(3)).counted(2);
  if (first.size() > 512) return true;
  std::string scattered;
  for (const auto piece : pieces_of(first)) scattered += hello_record(piece);
  const proxy::TlsHello again =
      proxy::parse_tls_hello(scattered.append(input.substr(5 + first.size())));
  HOLDS(again.state == State::complete && again.server_name == whole.server_name);
  return true;
}

std::string hello_with(const std::string& extensions) {
  return hello_record(
      "\x01" +
      counted(std::string(34, '\x03') + "\0\0\x02\x13\x01\x01\0"s + counted(extensions, 2), 3));
}

const Target kTlsHello("tls_hello", tls_hello,
                       {hello_with("\0\x17\0\0\0\0"s +
                                   counted(counted('\0' + counted("a.test", 2), 2), 2)),
                        hello_with("")});

bool sniff(std::string_view input) {
  for (const uint16_t port : {uint16_t{80}, uint16_t{8080}}) {
    const proxy::Protocol whole = proxy::sniff(input, port);
    size_t size = 0;
    for (const auto piece : pieces_of(input.substr(0, 256))) {
      const proxy::Protocol early = proxy::sniff(input.substr(0, size += piece.size()), port);
      HOLDS(early == proxy::Protocol::undecided || early == whole);
    }
  }
  return proxy::sniff(input, 80) == proxy::Protocol::http;
}

const Target kSniff("sniff", sniff,
                    {"\r\nGET / HTTP/1.1\r\n", "GET http://a/\n", "PRI * HTTP/2.0\r\n",
                     "\x16\x03"});

/// What a command gives to connect(2) or bind(2) under --isolation landlock.
bool socket_address(std::string_view input) {
  sandbox::RawAddress raw;
  raw.size =
      static_cast<socklen_t>(input.copy(reinterpret_cast<char*>(&raw.storage), sizeof raw.storage));
  HOLDS(has(input, raw.name()));
  const auto address = raw.tcp();
  if (!address) return false;
  HOLDS(sandbox::RawAddress::of(*address, raw.family()).tcp() == address);
  HOLDS(address->is_loopback() == net::Address::from(raw.get())->host().is_loopback());
  return true;
}

const Target kSocketAddress("socket_address", socket_address,
                            {"\x02\0\0\x50\x7f\0\0\x01........"s, "\x01\0/run/a\0b"s,
                             "\x0a"s + std::string(17, '\0') + "\xff\xff\x7f..."});

}  // namespace
}  // namespace jail::fuzz::THIS_FILE
