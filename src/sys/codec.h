// Base64, percent-encoding and related string helpers. Any process may use them, and the decoders
// are safe on untrusted bytes.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace jail::sys {

/// The result has padding.
std::string to_base64(std::string_view bytes);
/// Skips white space, and needs no padding. Empty if `text` is not base64.
std::optional<std::string> from_base64(std::string_view text);

/// Escapes all but letters, digits, "-._~" and `also`.
std::string percent_encode(std::string_view bytes, std::string_view also = "");
/// A percent sign without two hexadecimal digits stays as it is.
std::string percent_decode(std::string_view text);

std::string replace_all(std::string text, std::string_view from, std::string_view to);

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
inline bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
inline bool is_alphanumeric(char c) { return is_digit(c) || is_upper(c) || is_lower(c); }

}  // namespace jail::sys
