// The opening handshake and the frames of a WebSocket (RFC 6455), without extensions. Only the
// confined relay process parses them, since the bytes are hostile.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace jail::editors {

enum class Opcode : uint8_t { continuation = 0, text = 1, close = 8, ping = 9, pong = 10 };

struct Frame {
  Opcode opcode;
  std::string payload;
};

/// Removes an HTTP head from the front of `input`. Empty if it is not complete yet. Throws
/// sys::Error if it is too long.
std::optional<std::string> take_head(std::string& input);
/// The response that accepts a client's head. Throws sys::Error if that asks for no WebSocket.
std::string accept_websocket(const std::string& head);

/// A client has to mask what it sends.
std::string encode_frame(Opcode opcode, std::string_view payload, bool masked);

class FrameReader {
 public:
  /// Removes the next control frame or whole message from the front of `input`. Empty if that needs
  /// more bytes. Throws sys::Error for a message over kMaxRpcSize.
  std::optional<Frame> take(std::string& input);

 private:
  std::string fragments_;
};

}  // namespace jail::editors
