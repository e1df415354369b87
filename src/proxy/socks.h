// SOCKS5 CONNECT (RFC 1928 and 1929), as a server for the command and as a client of a company
// proxy. It runs in the proxy process, and trusts neither peer.
#pragma once

#include <string>

#include "net/failure.h"
#include "net/stream.h"
#include "policy/host.h"

namespace jail::proxy::socks {

constexpr char kVersion = 5;

enum class Reply : uint8_t {
  succeeded = 0,
  general_failure = 1,
  not_allowed = 2,
  network_unreachable = 3,
  host_unreachable = 4,
  connection_refused = 5,
  command_not_supported = 7,
  address_not_supported = 8,
};

/// A client's request: a target, or else the rejection to send it.
struct Request {
  std::optional<policy::Endpoint> target;
  std::string rejection;
};

/// Agrees on a method with the client and reads its request.
sys::Task<Request> read_request(net::Stream& client);
std::string encode(Reply reply);
Reply reply_for(const net::Failure& failure);

/// Throws sys::Error unless the server opens the tunnel.
sys::Task<> ask_for_tunnel(net::Stream& server, policy::Endpoint target, std::string user,
                           std::string password);

}  // namespace jail::proxy::socks
