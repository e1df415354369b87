// Finds the server name in the command's TLS hello. It runs in the proxy process.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace jail::proxy {

struct TlsHello {
  enum class State : uint8_t { incomplete, malformed, complete };

  State state = State::incomplete;
  std::optional<std::string> server_name;  ///< As sent, so not yet to be trusted.
  /// It has Node's order of cipher suites, or lacks ALPN, as those of Node's https module do.
  bool may_be_node = false;
};

/// Reads a ClientHello, in any number of records, from the first bytes of a connection.
TlsHello parse_tls_hello(std::string_view bytes);

/// The record that tells a TLS client "access denied".
constexpr std::string_view kTlsAccessDenied{"\x15\x03\x03\x00\x02\x02\x31", 7};

}  // namespace jail::proxy
