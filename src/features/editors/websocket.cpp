#include "features/editors/websocket.h"

#include <algorithm>
#include <utility>

#include "features/editors/rpc.h"
#include "sys/codec.h"
#include "sys/error.h"
#include "sys/hash.h"

namespace jail::editors {
namespace {

constexpr size_t kMaxHeadSize = 16384;
constexpr uint8_t kHighBit = 0x80;  // FIN in a frame's first byte, and MASK in its second.
constexpr size_t kTwoByteLength = 126;
constexpr size_t kEightByteLength = 127;
constexpr size_t kMaskSize = 4;

std::string bytes_of_hex(const std::string& hex) {
  std::string escaped;
  for (size_t i = 0; i < hex.size(); i += 2) escaped += "%" + hex.substr(i, 2);
  return sys::percent_decode(escaped);
}

void append_masked(std::string& to, std::string_view bytes, std::string_view mask) {
  const size_t start = to.size();
  to += bytes;
  if (mask.empty()) return;
  for (size_t i = 0; i < bytes.size(); ++i)
    to[start + i] = static_cast<char>(bytes[i] ^ mask[i % kMaskSize]);
}

}  // namespace

std::optional<std::string> take_head(std::string& input) {
  constexpr std::string_view kEnd = "\r\n\r\n";
  const size_t end = input.find(kEnd);
  if (std::min(end, input.size()) > kMaxHeadSize) throw sys::Error("the HTTP head is too long");
  if (end == std::string::npos) return {};
  std::string head = input.substr(0, end);
  input.erase(0, end + kEnd.size());
  return head;
}

std::string accept_websocket(const std::string& head) {
  constexpr std::string_view kKey = "sec-websocket-key:";
  for (const auto& line : sys::split(head, '\n')) {
    if (!sys::lower(line).starts_with(kKey)) continue;
    const std::string key(sys::trim(std::string_view(line).substr(kKey.size())));
    const std::string digest = sys::sha1_hex(key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11");
    const bool names_protocol =
        sys::lower(head).find("\nsec-websocket-protocol:") != std::string::npos;
    return "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
           "Sec-WebSocket-Accept: " +
           sys::to_base64(bytes_of_hex(digest)) +
           (names_protocol ? "\r\nSec-WebSocket-Protocol: mcp\r\n\r\n" : "\r\n\r\n");
  }
  throw sys::Error("the request is not for a WebSocket");
}

std::string encode_frame(Opcode opcode, std::string_view payload, bool masked) {
  const uint64_t size = payload.size();
  const int extra = size < kTwoByteLength ? 0 : size <= UINT16_MAX ? 2 : 8;
  const uint64_t first = extra == 0 ? size : extra == 2 ? kTwoByteLength : kEightByteLength;
  std::string frame{static_cast<char>(kHighBit | static_cast<uint8_t>(opcode)),
                    static_cast<char>(first | (masked ? kHighBit : 0U))};
  for (int i = extra - 1; i >= 0; --i) frame += static_cast<char>(size >> (8 * i));
  const std::string mask = masked ? bytes_of_hex(sys::random_hex(kMaskSize)) : "";
  frame += mask;
  append_masked(frame, payload, mask);
  return frame;
}

std::optional<Frame> FrameReader::take(std::string& input) {
  const auto byte = [&](size_t at) { return static_cast<uint8_t>(input[at]); };
  while (input.size() >= 2) {
    uint64_t size = byte(1) & kEightByteLength;
    const size_t extra = size == kEightByteLength ? 8 : size == kTwoByteLength ? 2 : 0;
    const size_t mask_size = (byte(1) & kHighBit) != 0 ? kMaskSize : 0;
    const size_t start = 2 + extra + mask_size;
    if (input.size() < start) break;
    if (extra != 0) size = 0;
    for (size_t i = 0; i < extra; ++i) size = size << 8 | byte(2 + i);
    if (size > kMaxRpcSize - fragments_.size()) throw sys::Error("a message is too large");
    if (input.size() - start < size) break;

    const bool is_final = (byte(0) & kHighBit) != 0;
    const auto opcode = static_cast<Opcode>(byte(0) & 0x0f);
    const bool is_control = opcode >= Opcode::close;
    std::string control;
    const std::string_view bytes = input;
    append_masked(is_control ? control : fragments_, bytes.substr(start, size),
                  bytes.substr(2 + extra, mask_size));
    input.erase(0, start + size);
    if (is_control) return Frame{opcode, std::move(control)};
    if (is_final) return Frame{Opcode::text, std::exchange(fragments_, {})};
  }
  return {};
}

}  // namespace jail::editors
