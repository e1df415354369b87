#include "proxy/socks.h"

#include "net/address.h"
#include "net/bytes.h"
#include "sys/format.h"

namespace jail::proxy::socks {
namespace {

constexpr char kNoLogin = 0;
constexpr char kPassword = 2;
constexpr char kNoMethod = '\xff';
constexpr char kLoginVersion = 1;
constexpr char kConnect = 1;
constexpr char kIpv4 = 1;
constexpr char kName = 3;
constexpr char kIpv6 = 4;
constexpr size_t kMaxField = 255;

std::string pair(char first, char second) { return {first, second}; }

sys::Task<std::string> take_counted(net::Stream& peer) {
  const std::string length = co_await peer.take(1);
  co_return co_await peer.take(static_cast<uint8_t>(length[0]));
}

bool is_address_type(char type) { return type == kIpv4 || type == kName || type == kIpv6; }

/// Empty if the host or port is not valid.
sys::Task<std::optional<policy::Endpoint>> take_endpoint(net::Stream& peer, char type) {
  auto reading = type == kName ? take_counted(peer) : peer.take(type == kIpv4 ? 4 : 16);
  const std::string bytes = co_await reading;
  const std::string port_bytes = co_await peer.take(2);
  const auto host =
      policy::Host::parse(type == kName ? bytes : net::Address::from_bytes(bytes).str());
  const auto port = static_cast<uint16_t>(net::ByteReader(port_bytes).number(2));
  if (!host || port == 0) co_return std::nullopt;
  co_return policy::Endpoint{*host, port};
}

Request rejected(std::string last_words) { return {.rejection = std::move(last_words)}; }

sys::Task<std::string> ask(net::Stream& peer, std::string message, size_t answer_size) {
  co_await peer.write(message);
  co_return co_await peer.take(answer_size);
}

}  // namespace

sys::Task<Request> read_request(net::Stream& client) {
  co_await client.take(1);
  const std::string methods = co_await take_counted(client);
  if (methods.find(kNoLogin) == std::string::npos) {
    if (methods.find(kPassword) == std::string::npos) co_return rejected(pair(kVersion, kNoMethod));
    // Some clients insist on logging in. Any login will do, as it grants nothing.
    co_await ask(client, pair(kVersion, kPassword), 1);
    co_await take_counted(client);
    co_await take_counted(client);
    co_await ask(client, pair(kLoginVersion, 0), 0);
  } else {
    co_await ask(client, pair(kVersion, kNoLogin), 0);
  }

  const std::string head = co_await client.take(4);
  if (head[0] != kVersion) co_return rejected(encode(Reply::general_failure));
  if (head[1] != kConnect) co_return rejected(encode(Reply::command_not_supported));
  if (!is_address_type(head[3])) co_return rejected(encode(Reply::address_not_supported));
  Request request = rejected(encode(Reply::general_failure));
  request.target = co_await take_endpoint(client, head[3]);
  co_return request;
}

std::string encode(Reply reply) {
  // The bound address is left at zero, so the command does not learn this machine's addresses.
  return pair(kVersion, static_cast<char>(reply)) + pair(0, kIpv4) + std::string(6, '\0');
}

Reply reply_for(const net::Failure& failure) {
  if (failure.kind() == net::Failure::Kind::refused) return Reply::not_allowed;
  if (failure.code() == ECONNREFUSED) return Reply::connection_refused;
  return failure.code() == ENETUNREACH ? Reply::network_unreachable : Reply::host_unreachable;
}

sys::Task<> ask_for_tunnel(net::Stream& server, policy::Endpoint target, std::string user,
                           std::string password) {
  const std::string methods = user.empty() ? std::string(1, kNoLogin) : pair(kNoLogin, kPassword);
  const std::string choice = co_await ask(server, kVersion + net::counted(methods, 1), 2);
  if (choice[0] != kVersion) throw sys::Error("its answer is not SOCKS5");
  bool admitted = choice[1] == kNoLogin;
  if (choice[1] == kPassword && user.size() <= kMaxField && password.size() <= kMaxField) {
    const std::string login = kLoginVersion + net::counted(user, 1) + net::counted(password, 1);
    const std::string status = co_await ask(server, login, 2);
    admitted = status[1] == 0;
  }
  if (!admitted) {
    throw sys::Error("it wants other credentials", "write it as socks5://USER:PASSWORD@HOST:PORT");
  }

  std::string request = pair(kVersion, kConnect);
  if (const auto address = net::Address::parse(target.host.text())) {
    request.append(pair(0, address->is_v4() ? kIpv4 : kIpv6)).append(address->bytes());
  } else {
    request.append(pair(0, kName)).append(net::counted(target.host.text(), 1));
  }
  const std::string head = co_await ask(server, request + net::big_endian(target.port, 2), 4);
  if (head[1] != 0 || !is_address_type(head[3])) {
    throw sys::Error(sys::format("it answered with SOCKS code {}", static_cast<uint8_t>(head[1])));
  }
  co_await take_endpoint(server, head[3]);
}

}  // namespace jail::proxy::socks
