// Tells protocols apart by the command's first bytes. It runs in the proxy process.
#pragma once

#include <cstdint>
#include <string_view>

namespace jail::proxy {

enum class Protocol : uint8_t {
  undecided,  ///< More bytes will tell. These name no host yet.
  tls,
  http,  ///< Whatever a lenient server might take for a request.
  other,
};

/// The protocol that a client speaks, going by its first bytes. On ports 80 and 443 an unclear case
/// counts as TLS or HTTP, and so gets checked. Elsewhere it counts as neither, so that binary
/// protocols work.
Protocol sniff(std::string_view bytes, uint16_t port);

}  // namespace jail::proxy
