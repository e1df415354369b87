#include "proxy/tls/hello.h"

#include "net/bounds.h"
#include "net/bytes.h"

namespace jail::proxy {
namespace {

using State = TlsHello::State;

constexpr uint32_t kHandshakeRecord = 22;
constexpr uint32_t kClientHello = 1;
constexpr uint32_t kServerNameExtension = 0;
constexpr uint32_t kAlpnExtension = 16;
constexpr uint32_t kHostName = 0;
// ECDHE with AES-128-GCM, for RSA and then for ECDSA. Other clients put ECDSA first.
constexpr std::string_view kNodeSuites = "\xc0\x2f\xc0\x2b";
constexpr size_t kMaxRecord = 16384;
// The bytes are parsed anew as they arrive, so tiny records would make that quadratic.
constexpr size_t kMaxRecords = 1024;

TlsHello parse_body(std::string_view body) {
  net::ByteReader hello(body);
  hello.take(2 + 32);  // Version and random.
  hello.counted(1);    // Session.
  const std::string_view suites = hello.counted(2);
  hello.counted(1);  // Compression methods.
  net::ByteReader extensions(hello.left() > 0 ? hello.counted(2) : "");
  if (!hello.ok() || hello.left() > 0) return {State::malformed};

  TlsHello result{.state = State::complete, .may_be_node = true};
  while (extensions.left() > 0) {
    const uint32_t type = extensions.number(2);
    net::ByteReader extension(extensions.counted(2));
    if (!extensions.ok()) return {State::malformed};
    if (type == kAlpnExtension)
      result.may_be_node = suites.find(kNodeSuites) != std::string_view::npos;
    if (type != kServerNameExtension) continue;
    // With two names, the server might pick the one that was not checked.
    net::ByteReader names(extension.counted(2));
    const bool first = !result.server_name && names.number(1) == kHostName;
    result.server_name = names.counted(2);
    if (!first || !names.ok() || names.left() > 0 || extension.left() > 0) {
      return {State::malformed};
    }
  }
  return result;
}

}  // namespace

TlsHello parse_tls_hello(std::string_view bytes) {
  net::ByteReader records(bytes);
  std::string handshake;
  for (size_t count = 0; count < kMaxRecords; ++count) {
    const uint32_t type = records.number(1);
    records.take(2);
    const uint32_t length = records.number(2);
    if (records.ok() && (type != kHandshakeRecord || length == 0 || length > kMaxRecord)) break;
    handshake += records.take(length);
    if (!records.ok())
      return {bytes.size() < net::kMaxGreeting ? State::incomplete : State::malformed};

    net::ByteReader message(handshake);
    if (message.number(1) != kClientHello) break;
    const uint32_t size = message.number(3);
    if (size > net::kMaxGreeting) break;
    const auto body = message.take(size);
    if (!message.ok()) continue;
    if (message.left() > 0) break;
    return parse_body(body);
  }
  return {State::malformed};
}

}  // namespace jail::proxy
