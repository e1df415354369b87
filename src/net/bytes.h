// Reads and writes big-endian binary formats. The bytes that are read may be hostile.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace jail::net {

/// Reads a binary message from the front. Reading past the end gives zeros and empty strings and
/// clears ok(), so a parser checks once.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view take(size_t count) {
    ok_ = ok_ && count <= rest_.size();
    const auto taken = ok_ ? rest_.substr(0, count) : std::string_view();
    rest_.remove_prefix(ok_ ? count : rest_.size());
    return taken;
  }
  /// A big-endian number of `width` bytes.
  uint32_t number(size_t width) {
    uint32_t value = 0;
    for (const char byte : take(width)) value = value << 8 | static_cast<uint8_t>(byte);
    return value;
  }
  /// Bytes that follow their own length.
  std::string_view counted(size_t width) { return take(number(width)); }

  bool ok() const { return ok_; }
  size_t left() const { return rest_.size(); }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

inline std::string big_endian(size_t value, size_t width) {
  std::string bytes;
  while (width-- > 0) bytes += static_cast<char>(value >> (8 * width));
  return bytes;
}

inline std::string counted(std::string_view bytes, size_t width) {
  return big_endian(bytes.size(), width).append(bytes);
}

}  // namespace jail::net
