#include "sys/codec.h"

#include <array>
#include <charconv>
#include <cstdint>

namespace jail::sys {
namespace {

constexpr std::string_view kBase64 =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
constexpr size_t kNone = std::string_view::npos;

constexpr uint8_t kBlank = 64;
constexpr uint8_t kNoDigit = 65;
/// For each byte, its value as a digit of base64, or one of those two.
constexpr auto kBase64Values = [] {
  std::array<uint8_t, 256> values{};
  values.fill(kNoDigit);
  for (const char c : {' ', '\t', '\r', '\n'}) values.at(c) = kBlank;
  for (uint8_t digit = 0; digit < kBlank; ++digit) values.at(kBase64[digit]) = digit;
  return values;
}();

}  // namespace

std::string to_base64(std::string_view bytes) {
  std::string text;
  uint32_t bits = 0;
  unsigned count = 0;
  for (const char byte : bytes) {
    bits = bits << 8 | static_cast<uint8_t>(byte);
    for (count += 8; count >= 6; count -= 6) text += kBase64[bits >> (count - 6) & 63];
  }
  if (count > 0) text += kBase64[bits << (6 - count) & 63];
  return text.append((4 - text.size() % 4) % 4, '=');
}

std::optional<std::string> from_base64(std::string_view text) {
  std::string bytes(text.size() / 4 * 3 + 2, '\0');
  char* next = bytes.data();
  uint32_t bits = 0;
  unsigned count = 0;
  for (const char c : text.substr(0, text.find_last_not_of("= \t\r\n") + 1)) {
    const uint8_t digit = kBase64Values[static_cast<uint8_t>(c)];
    if (digit == kBlank) continue;
    if (digit == kNoDigit) return std::nullopt;
    bits = bits << 6 | digit;
    count += 6;
    if (count >= 8) *next++ = static_cast<char>(bits >> (count -= 8));
  }
  bytes.resize(next - bytes.data());
  return bytes;
}

std::string percent_encode(std::string_view bytes, std::string_view also) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string text;
  for (const char c : bytes) {
    const auto byte = static_cast<uint8_t>(c);
    if (is_alphanumeric(c) || std::string_view("-._~").find(c) != kNone || also.find(c) != kNone) {
      text += c;
    } else {
      text += {'%', kDigits[byte >> 4], kDigits[byte & 15]};
    }
  }
  return text;
}

std::string percent_decode(std::string_view text) {
  std::string bytes;
  for (size_t i = 0; i < text.size(); ++i) {
    uint8_t byte = 0;
    const char* digits = text.data() + i + 1;
    const bool escape = text[i] == '%' && i + 2 < text.size() &&
                        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    bytes += escape ? static_cast<char>(byte) : text[i];
    if (escape) i += 2;
  }
  return bytes;
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  if (from.empty()) return text;
  std::string result;
  size_t done = 0;
  for (size_t at = 0; (at = text.find(from, done)) != kNone; done = at + from.size())
    result.append(text, done, at - done).append(to);
  if (done == 0) return text;
  result.append(text, done);
  return result;
}

}  // namespace jail::sys
